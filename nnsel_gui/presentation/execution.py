"""Runs several analyses and collects their report, typed results and JSON."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nnsel_gui.analysis.absorbed_levels import list_coefficients
from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import NotApplicableError, Unavailable
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.presentation.page import Page, Text
from nnsel_gui.presentation.registry import build_json, build_page
from nnsel_gui.presentation.report import Report, ReportSection
from nnsel_gui.presentation.structure import build_structure_json

_REQUIRED_KEYS = ("criteria", "log_evidence", "posterior", "tests", "unavailable")


@dataclass(frozen=True)
class RunOutput:
    report: Report
    json: dict[str, Any]  # strict: built-in values only, and None for NaN
    results: dict[str, Any]  # by analysis id: its typed result, or Unavailable


def run_analyses(
    workspace: Workspace,
    analyses: Iterable[Analysis[Any]],
    cached_pages: Mapping[str, Page] | None = None,
    *,
    with_json: bool = True,
    opened_path: Path | None = None,
) -> Iterator[Step[RunOutput]]:
    """Run each of `analyses` in order.

    Parameters
    ----------
    cached_pages
        Finished pages by analysis id. These analyses are not run, and have no result or JSON.
    with_json
        Whether to build the JSON, which can need more computation than the pages.
    opened_path
        The file that was opened, which saving the report must not replace.
    """
    sections, merged, results = [], dict[str, Any](), dict[str, Any]()
    analyses, study = list(analyses), workspace.study
    is_comparison = any(analysis.command == "compare" for analysis in analyses)
    if is_comparison:
        yield from workspace.iter_fit_steps()
        merged = _build_models_json(workspace)
    for analysis in analyses:
        page = (cached_pages or {}).get(analysis.id)
        if page is None:
            try:
                for step in analysis.iter_steps(workspace):
                    yield Step(None, step.completed, step.total, step.activity or analysis.title)
            except NotApplicableError as error:
                if not is_comparison:
                    raise
                requested = [key for key in analysis.methods if key in workspace.method_ids]
                _merge_dicts(merged, {"unavailable": dict.fromkeys(requested, str(error))})
                results[analysis.id], page = Unavailable(error.message), Page((Text(error.message, "note"),))
            else:
                result = results[analysis.id] = analysis.summarize(step.result, workspace)
                page = build_page(result)
                if with_json:
                    _merge_dicts(merged, _to_json_value(build_json(result)))
        sections.append(ReportSection(analysis, page))
    title = study.data.name if study.data else Message("Simulation")
    note = workspace.sample.note if is_comparison else None
    yield Step(RunOutput(Report(title, study, tuple(sections), note, opened_path), merged, results))


def _build_models_json(workspace: Workspace) -> dict[str, Any]:
    models = [
        {
            "name": model.name,
            "formula": model.formula,
            "p": fit.p,
            "coefficients": list_coefficients(fit, spec),
            "aliased": fit.aliased_labels,
        }
        | ({"absorbed": {factor.label: factor.level_count for factor in fit.design.absorbed}} if fit.absorbed else {})
        for model, fit, spec in zip(
            workspace.study.models, workspace.comparison.fits, workspace.sample.design_specs, strict=True
        )
    ]
    required_keys: dict[str, Any] = {key: {} for key in _REQUIRED_KEYS}
    sample = {
        "n": workspace.comparison.n,
        "sample": workspace.sample.note,
        "structure": build_structure_json(workspace.structure),
    }
    return _to_json_value({**sample, "models": models, **required_keys})


def _merge_dicts(target: dict[str, Any], source: Mapping[str, Any]) -> None:
    for key, value in source.items():
        if isinstance(value, dict) and isinstance(target.get(key), dict):
            _merge_dicts(target[key], value)
        else:
            target[key] = value


def _to_json_value(value: Any) -> Any:
    if type(value) is float and math.isfinite(value):  # most values, and the checks below are slow
        return value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Message):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): _to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json_value(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
