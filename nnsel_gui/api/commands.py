"""Runs one command, from its keywords to its results."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nnsel_gui.analysis.model_search.settings import select_listed_terms
from nnsel_gui.analysis.selection import (
    get_command_settings,
    get_default_methods,
    iter_unused_setting_notes,
    select_analyses,
)
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.api.keywords import check_keywords
from nnsel_gui.api.results import Results
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.export.reports import Renderer, check_report_path, iter_report_steps
from nnsel_gui.export.reports.child_process import render_in_child_process
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.execution import run_analyses
from nnsel_gui.storage.loading import iter_load_steps, mention_assumptions
from nnsel_gui.study.level_checks import collect_similar_levels
from nnsel_gui.study.settings import split_list
from nnsel_gui.study.source_files import list_source_paths
from nnsel_gui.study.study import Study

type Formulas = str | Iterable[str] | Mapping[str, str]


def iter_command_steps(
    command: str,
    data: Any,
    models: Formulas,
    keywords: Mapping[str, Any],
    *,
    with_json: bool = True,
    render: Renderer = render_in_child_process,
) -> Iterator[Step[Results]]:
    """Load `data`, run the analyses that `keywords` select, and write the report if one is requested."""
    # Validate everything that needs no data before loading it, which can be slow.
    check_keywords(command, keywords)
    settings, methods = get_command_settings(command), split_list(keywords.get("methods"))
    setting_values = {settings[key]: settings[key].parse_value(v) for key, v in keywords.items() if key in settings}
    analyses = select_analyses(command, methods, split_list(keywords.get("show")), setting_values)
    opened_path = _make_absolute(data) if isinstance(data, str | os.PathLike) else None
    report_path = _make_absolute(keywords["report"]) if keywords.get("report") else None
    if report_path:
        check_report_path(report_path, [opened_path] if opened_path else [])
    loaded = yield from forward_progress(iter_load_steps(data, keywords))
    study = loaded.study
    if report_path:  # a project's data file is known only after loading
        check_report_path(report_path, list_source_paths(study, opened_path))
    with mention_assumptions(loaded.assumptions):
        if formulas := _to_formula_list(models):
            study = study.with_models_replaced(formulas, list(models) if isinstance(models, Mapping) else ())
            if command == "subsets":
                study = select_listed_terms(study)
        for setting, value in setting_values.items():
            study = study.with_setting(setting, value)
        workspace = Workspace(study, get_default_methods() if keywords.get("methods") is None else frozenset(methods))
        if study.data and command == "compare":
            yield from workspace.iter_fit_steps()
            for setting, value in setting_values.items():
                setting.check_names(value, workspace.get_names())
        output = yield from forward_progress(
            run_analyses(workspace, analyses, with_json=with_json, opened_path=opened_path)
        )
    if report_path:
        yield from forward_progress(iter_report_steps(report_path, output.report, render))
    setting_notes = iter_unused_setting_notes(study, analyses, setting_values)
    yield Step(Results(output, [*loaded.assumptions, *loaded.notes, *_describe_similar_levels(study), *setting_notes]))


def _make_absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path)).absolute()


def _to_formula_list(models: Formulas) -> list[str]:
    values = models.values() if isinstance(models, Mapping) else models
    formulas = [values] if isinstance(values, str) else list(values)
    if not all(isinstance(formula, str) for formula in formulas):
        raise InputError(Message("Each model must be a formula in quotes, such as “y ~ x”."))
    return formulas


def _describe_similar_levels(study: Study) -> Iterator[Message]:
    for similar in collect_similar_levels(study):
        name, keyword = similar.column_name, "merge_similar"
        yield join_sentences(similar.note, Message(t"If they are the same, merge them with {keyword:flag} “{name}”."))
