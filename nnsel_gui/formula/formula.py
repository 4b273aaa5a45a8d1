"""A formula for the model builder: a response and a list of terms, as canonical text."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from nnsel_gui.data.expressions.parser import parse_expression
from nnsel_gui.data.expressions.syntax import Node, OperatorChain, format_expression, quote_name
from nnsel_gui.formula.terms import expand_formula

__all__ = ["Formula", "format_term", "normalize_term", "parse_formula", "quote_name"]


@dataclass(frozen=True)
class Formula:
    response: str
    terms: tuple[str, ...] = ()  # main effects first, then interactions, then offsets
    intercept: bool = True

    @property
    def text(self) -> str:
        terms = self.terms if self.intercept else ("0", *self.terms)
        return f"{self.response} ~ {' + '.join(terms) or '1'}"

    def with_term(self, term: str, is_included: bool) -> Formula:
        term = normalize_term(term)
        if is_included == (term in self.terms):
            return self
        terms = (*self.terms, term) if is_included else tuple(t for t in self.terms if t != term)
        return replace(self, terms=terms)


def parse_formula(text: str, column_names: Collection[str]) -> Formula:
    """Expand *, ^, / and the dot. Equal terms get equal text, however they were typed."""
    model = expand_formula(text, column_names)
    terms = (*map(format_term, model.terms), *map(format_expression, model.offsets))
    return Formula(format_expression(model.response), terms, model.intercept)


def format_term(variables: Iterable[Node]) -> str:
    return ":".join(sorted(map(format_expression, variables)))


def normalize_term(term: str) -> str:
    """Return the canonical text of `term`, as in `Formula.terms`: "b : a" becomes "a:b"."""
    node = parse_expression(term)
    is_interaction = isinstance(node, OperatorChain) and node.operators[0] == ":"
    return format_term(set(node.operands) if isinstance(node, OperatorChain) and is_interaction else [node])
