"""Finds similar levels in the columns that a study's results depend on."""

from contextlib import suppress

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.expressions.parser import parse_expression
from nnsel_gui.data.expressions.syntax import find_names
from nnsel_gui.data.similar_levels import SimilarLevels, find_similar_levels
from nnsel_gui.formula.terms import expand_formula
from nnsel_gui.study.study import Study


def collect_similar_levels(study: Study) -> tuple[SimilarLevels, ...]:
    """Check the columns of the models, filters and chosen group, and the inputs of those that are computed."""
    if (data := study.data) is None:
        return ()
    nodes = [parse_expression(text) for text in data.edits.filters]
    for model in study.models:
        with suppress(InputError):  # reported when the model is fitted
            formula = expand_formula(model.formula, data.table.by_name)
            nodes += [formula.response, *formula.variables]
    names = {data.index_choice.group_name, *(name for node in set(nodes) for name in find_names(node))}
    for name, node in reversed(data.overlay.definitions.items()):
        if name in names:
            names.update(find_names(node))
    return tuple(filter(None, (find_similar_levels(column) for column in data.table.columns if column.name in names)))
