"""Renames columns and levels throughout a study: in its data, formulas and settings."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from nnsel_gui.core.errors import InputError
from nnsel_gui.data import renaming as data_renaming
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.renaming import NameMap, Renaming
from nnsel_gui.data.similar_levels import find_similar_levels
from nnsel_gui.formula.sample import build_sample
from nnsel_gui.i18n import Message
from nnsel_gui.study.settings import SETTINGS, ChoiceSetting, NamedNumbersSetting, Setting, StudyNames, split_list
from nnsel_gui.study.study import Study

_PROBE_NAMES = StudyNames(coefficients=("any coefficient",))


def rename_columns(study: Study, new_names: NameMap) -> Study:
    """Rename each key of `new_names` to its value."""
    return _apply_renaming(study, *data_renaming.rename_columns(_get_data(study), new_names))


def rename_levels(study: Study, name: str, new_levels: NameMap) -> Study:
    """Rename levels of the factor `name`. Levels that end with equal names are merged."""
    return _apply_renaming(study, *data_renaming.rename_levels(_get_data(study), name, new_levels))


def merge_similar_levels(study: Study, name: str) -> Study:
    """Merge each group of similar levels of the factor `name` into its most frequent spelling."""
    similar = find_similar_levels(_get_data(study).get_column(name))
    return rename_levels(study, name, similar.level_map if similar else {})


def _get_data(study: Study) -> Dataset:
    if study.data is None:
        raise InputError(Message("Open a data file or an example first."))
    return study.data


def _apply_renaming(study: Study, data: Dataset, renaming: Renaming) -> Study:
    models = tuple(replace(model, formula=renaming.rewrite_formula(model.formula)) for model in study.models)
    settings = {
        key: _rewrite_setting(SETTINGS[key], value, renaming) if key in SETTINGS else value
        for key, value in study.settings.items()
    }
    renamed = Study(data, models, settings)
    by_coefficient = [
        setting
        for setting in map(SETTINGS.get, settings)
        if isinstance(setting, NamedNumbersSetting) and setting.get_names(_PROBE_NAMES)
    ]
    labels = _match_coefficients(study, renamed) if by_coefficient else {}
    for setting in by_coefficient:
        pairs = [(new_label, number) for label, number in study[setting] if (new_label := labels.get(label, label))]
        renamed = renamed.with_setting(setting, pairs)
    return renamed


def _rewrite_setting(setting: Setting[Any], value: Any, renaming: Renaming) -> Any:
    if setting.key in TEXT_REWRITERS:
        return TEXT_REWRITERS[setting.key](renaming, value)
    if isinstance(setting, ChoiceSetting):
        fixed_options = setting.get_options(StudyNames()).keys()
        for names in renaming.columns.items():
            old, new = (setting.get_options(StudyNames(columns=(name,))).keys() - fixed_options for name in names)
            if value in old:
                return next(iter(new), setting.default)
    return value


def _match_coefficients(before: Study, after: Study) -> dict[str, str | None]:
    """Map each coefficient label in `before` to its label in `after`, or to None if a merge removed it."""
    labels: dict[str, str | None] = {}
    for old_labels, new_labels in zip(*map(_list_coefficients, (before, after), strict=True), strict=True):
        if len(old_labels) == len(new_labels):
            labels.update(zip(old_labels, new_labels, strict=True))
        elif old_labels and new_labels:
            labels.update(dict.fromkeys(set(old_labels) - set(new_labels)))
    return labels


def _list_coefficients(study: Study) -> list[tuple[str, ...]]:
    """List the coefficient labels of each formula in `study`. An invalid formula has none."""

    def get_labels(formula: str) -> tuple[str, ...]:
        try:
            return build_sample(_get_data(study), {"": formula}).designs[0].labels
        except InputError:
            return ()

    texts = [text for key, text in study.settings.items() if TEXT_REWRITERS.get(key) is Renaming.rewrite_formula]
    return [*map(get_labels, [*(model.formula for model in study.models), *texts])]


def _rewrite_term(renaming: Renaming, text: str) -> str:
    """`text` is an expression, or a column's name without backticks."""
    return renaming.columns.get(text) or renaming.rewrite_expression(text)


def _rewrite_terms(renaming: Renaming, text: str) -> str:
    terms = split_list(text)
    rewritten = [_rewrite_term(renaming, term) for term in terms]
    return text if rewritten == terms else ", ".join(rewritten)


def _rewrite_rows(renaming: Renaming, text: str) -> str:
    """`text` is "x=1, g=a; x=2, g=b", or a delimited table with a header."""
    header = text.partition("\n")[0]
    if "=" in header:
        return re.sub("[^;\n]+", lambda match: _rewrite_assignments(renaming, match[0]), text)
    delimiter = next((char for char in "\t;,|" if char in header), " " if " " in header else "\t")
    try:
        names, *rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    except csv.Error:
        return text
    rewritten = [[_rewrite_term(renaming, name) for name in names]]
    rewritten += [[*map(renaming.rename_level, names, row, strict=False), *row[len(names) :]] for row in rows]
    if rewritten == [names, *rows]:
        return text
    output = io.StringIO()
    csv.writer(output, delimiter="\t" if delimiter == " " else delimiter, lineterminator="\n").writerows(rewritten)
    return output.getvalue().strip()


def _rewrite_assignments(renaming: Renaming, text: str) -> str:
    def rewrite_assignment(item: str) -> str:
        name, separator, value = item.partition("=")
        name, value = name.strip().strip("`"), value.strip().strip("\"'")
        pair = _rewrite_term(renaming, name), renaming.rename_level(name, value)
        return item if pair == (name, value) else separator.join(pair)

    items = split_list(text)
    rewritten = list(map(rewrite_assignment, items))
    return text if rewritten == items else " " * text.startswith(" ") + ", ".join(rewritten)


# By key, each text setting that can name columns or levels.
TEXT_REWRITERS: dict[str, Callable[[Renaming, str], str]] = {
    "simulation.true_formula": Renaming.rewrite_formula,
    "subsets.force": _rewrite_terms,
    "fits.predict": _rewrite_rows,
}
