"""A study's models as a grid of terms, and the edits that the model builder makes to them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.expressions.parser import parse_expression
from nnsel_gui.data.expressions.syntax import Call, Name, Node, find_names, get_children
from nnsel_gui.formula.formula import Formula, normalize_term, parse_formula, quote_name
from nnsel_gui.i18n import Message
from nnsel_gui.study.study import Study

RESPONSE_TRANSFORMS = {
    Message("Untransformed"): "{}",
    Message("Logarithm"): "log({})",
    Message("Square root"): "sqrt({})",
    Message("Reciprocal"): "I(1/{})",
    Message("First difference"): "diff({})",
    Message("Growth rate"): "diff(log({}))",
}
REPLACEMENT_TERMS = {
    **{label: scale for label, scale in RESPONSE_TRANSFORMS.items() if scale != "{}"},
    Message("Quadratic"): "poly({}, 2)",
    Message("Cubic"): "poly({}, 3)",
    Message("Spline"): "ns({}, 3)",
    Message("Standardised"): "scale({})",
    Message("As a factor"): "factor({})",
}
ADDITIONAL_TERMS = {
    Message("Square"): "I({}^2)",
    Message("Lag", context="lagged term"): "lag({})",
    Message("Second lag"): "lag({}, 2)",
}


class ModelGrid:
    """`formulas` holds None for a model whose formula can't be parsed."""

    def __init__(self, study: Study, columns: Sequence[str], response: str) -> None:
        """`response` is the response column until a model names one."""
        self.study, self.columns = study, tuple(columns)
        self.formulas = tuple(_try_parse_formula(model.formula, self.columns) for model in study.models)
        self._responses = list(dict.fromkeys(f.response for f in self.formulas if f))
        response_columns = (name for text in self._responses for name in _find_term_columns(text))
        self.response = next((name for name in response_columns if name in self.columns), response)

    def list_terms(self, previous_terms: Iterable[str] = ()) -> list[str]:
        """List the grid's rows: each column, followed by the terms derived from it."""
        used_terms = (term for formula in self.formulas if formula for term in formula.terms)
        column_terms = [quote_name(name) for name in self.columns if name != self.response]
        column_indices = {name: index for index, name in enumerate(self.columns)}
        valid_terms = [
            term
            for term in dict.fromkeys([*column_terms, *previous_terms])
            if column_indices.keys() >= set(_find_term_columns(term)) and not _uses_unlagged_column(term, self.response)
        ]

        def get_sort_key(term: str) -> int:
            return max((column_indices.get(name, len(column_indices)) for name in _find_term_columns(term)), default=0)

        return sorted(dict.fromkeys([*valid_terms, *used_terms]), key=get_sort_key)

    def get_formula(self, model_index: int) -> Formula:
        """Return the formula of a model, or the initial formula if `model_index` is out of range."""
        response = self._responses[0] if len(self._responses) == 1 else quote_name(self.response)
        return (self.formulas[model_index] if model_index < len(self.formulas) else None) or Formula(response)

    def with_formula(self, model_index: int, formula: Formula) -> Study:
        return self.study.with_formula(model_index, formula.text)

    def with_term(self, model_index: int, term: str, included: bool, replaced_term: str = "") -> Study:
        formula = self.get_formula(model_index)
        if replaced_term:
            formula = formula.with_term(replaced_term, False)
        return self.with_formula(model_index, formula.with_term(term, included))

    def with_response_transform(self, model_index: int, response: str) -> Study:
        """Set the response expression, and transform its lags among the terms in the same way."""
        formula = self.get_formula(model_index)
        lag_pattern = re.compile(rf"lag\({re.escape(formula.response)}(, \d+)?\)")
        terms = (
            apply_transform(f"lag({{}}{lag[1] or ''})", response) if (lag := lag_pattern.fullmatch(term)) else term
            for term in formula.terms
        )
        return self.with_formula(model_index, replace(formula, response=response, terms=tuple(terms)))

    def normalize_formula(self, text: str) -> str:
        """Validate `text`, adding backticks around non-identifier column names if it needs them."""
        non_identifiers = sorted((c for c in self.columns if quote_name(c) != c), key=len, reverse=True)
        if non_identifiers and not _try_parse_formula(text, self.columns):
            names = "|".join(map(re.escape, non_identifiers))
            text = re.sub(
                rf"""`[^`]*`|"[^"]*"|(?<![\w.])({names})(?![\w.])""",
                lambda match: quote_name(match[1]) if match[1] else match[0],
                text,
            )
        parse_formula(text, self.columns)
        return text

    def with_response(self, column: str) -> Study:
        """Make `column` every model's response, keeping each model's transform."""
        models = list(self.study.models)
        templates = {
            normalize_term(template.format(quote_name(self.response))): template
            for template in RESPONSE_TRANSFORMS.values()
        }
        for index, formula in enumerate(self.formulas):
            if formula:
                response = templates.get(formula.response, "{}").format(quote_name(column))
                terms = tuple(term for term in formula.terms if not _uses_unlagged_column(term, column))
                text = replace(formula, response=response, terms=terms).text
                models[index] = replace(models[index], formula=text)
        return replace(self.study, models=tuple(models))


def apply_transform(template: str, term: str) -> str:
    """Substitute `term` into a transform `template`, such as "log({})"."""
    return normalize_term(template.format(term))


@lru_cache(maxsize=2048)
def _try_parse_formula(text: str, columns: tuple[str, ...]) -> Formula | None:
    try:
        return parse_formula(text, columns)
    except InputError:
        return None


@lru_cache(maxsize=8192)
def _find_term_columns(term: str) -> tuple[str, ...]:
    return find_names(parse_expression(term))


@lru_cache(maxsize=8192)
def _uses_unlagged_column(term: str, column: str) -> bool:
    """Check whether `term` reads `column` without a lag, which is invalid if it is the response."""

    def reads_column(node: Node) -> bool:
        if isinstance(node, Call) and node.function == "lag":
            return False
        return node == Name(column) or any(map(reads_column, get_children(node)))

    return reads_column(parse_expression(term))
