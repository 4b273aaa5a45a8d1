"""Parses text to a syntax tree, with R's grammar."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.expressions.signatures import bind_arguments
from nnsel_gui.data.expressions.syntax import (
    BINARY_PRECEDENCE,
    COMPARISON_PRECEDENCE,
    UNARY_PRECEDENCE,
    Call,
    Name,
    Node,
    Number,
    OperatorChain,
    String,
    UnaryOp,
)
from nnsel_gui.i18n import Message, join_sentences

MAX_EXPRESSION_LENGTH = 10_000
MAX_BRACKET_DEPTH = 50
# Operators also nest without brackets (-----x), and every tree traversal is recursive.
_MAX_NESTING_DEPTH = 160

_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
      | (?P<backticks>`(?:[^`\\]|\\.)*`)
      | (?P<text>"(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' | “[^”]*” | ‘[^’]*’)
      | (?P<symbol>%in% | %/% | %% | \*\* | && | \|\| | [<>=!]= | [-+*/^:<>=!&|~(),−×≤≥≠])
      | (?P<name>(?:[\w.] | [^\x00-\xa0\s−×≤≥≠“”‘’])+)
      | (?P<invalid>\S)""",
    re.VERBOSE | re.DOTALL,
)
# Alternative spellings of operators, some of which word processors substitute.
_OPERATOR_ALIASES = {"**": "^", "&&": "&", "||": "|", "−": "-", "×": "*", "≤": "<=", "≥": ">=", "≠": "!="}
_BACKTICKS_HINT = Message("A name with spaces or symbols goes in backticks, as in `body mass`.")


class _Token(NamedTuple):
    kind: str  # a group of _TOKEN, the symbol itself, or "end"
    text: str


@lru_cache(maxsize=1024)
def parse_expression(text: str) -> Node:
    parser = _Parser(text)
    if parser.next_token.kind == "end":
        raise InputError(Message("The expression is empty."))
    node = parser.parse_expression()
    parser.expect_token("end")
    return node


@lru_cache(maxsize=1024)
def parse_formula_sides(text: str) -> tuple[Node, Node]:
    """Return the syntax trees of the left and right sides of the ~."""
    parser = _Parser(text)
    if parser.next_token.kind == "~" or all(token.kind != "~" for token in parser.tokens):
        raise InputError(Message("A formula is a response, then ~, then the predictors, as in y ~ x + z."))
    response = parser.parse_expression()
    parser.expect_token("~")
    predictors = parser.parse_expression()
    parser.expect_token("end")
    return response, predictors


def _iter_tokens(text: str) -> Iterator[_Token]:
    depth = 0
    for match in _TOKEN.finditer(text):
        kind, lexeme = str(match.lastgroup), match.group()
        if kind == "invalid":
            if lexeme in "`\"'“‘":
                raise InputError(Message(t"A {lexeme} is opened but never closed."))
            raise InputError(join_sentences(Message(t"“{lexeme}” is not valid here."), _BACKTICKS_HINT))
        depth += (lexeme == "(") - (lexeme == ")")
        if depth > MAX_BRACKET_DEPTH:
            raise InputError(Message(t"Brackets can be at most {MAX_BRACKET_DEPTH} levels deep."))
        yield _Token(_OPERATOR_ALIASES.get(lexeme, lexeme) if kind == "symbol" else kind, lexeme)
    yield _Token("end", "")


def _unquote_text(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1], flags=re.DOTALL)


class _Parser:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_EXPRESSION_LENGTH:
            raise InputError(Message(t"A formula or expression can have at most {MAX_EXPRESSION_LENGTH} characters."))
        self.tokens = list(_iter_tokens(text))
        self._position = 0

    @property
    def next_token(self) -> _Token:
        return self.tokens[self._position]

    def expect_token(self, kind: str) -> None:
        if self.next_token.kind != kind:
            raise InputError(self._describe_unexpected_token())
        self._position += 1

    def parse_expression(self, min_precedence: int = 0, depth: int = 0) -> Node:
        """Parse while the next operator's precedence is at least `min_precedence`."""
        if depth > _MAX_NESTING_DEPTH:
            raise InputError(Message("The expression is nested too deeply."))
        node = self._parse_operand(depth)
        while (precedence := BINARY_PRECEDENCE.get(self.next_token.kind, -1)) >= min_precedence:
            operands, operators = [node], []
            while BINARY_PRECEDENCE.get(self.next_token.kind) == precedence:
                operators.append(self._consume_token().kind)
                right_precedence = precedence if operators[-1] == "^" else precedence + 1
                operands.append(self.parse_expression(right_precedence, depth + 1))
            if precedence == COMPARISON_PRECEDENCE and len(operators) > 1:
                raise InputError(Message("Comparisons can't be chained: write 1 < x & x < 5."))
            node = OperatorChain(tuple(operands), tuple(operators))
        return node

    def _consume_token(self) -> _Token:
        self._position += 1
        return self.tokens[self._position - 1]

    def _parse_operand(self, depth: int) -> Node:
        if self.next_token.kind not in {"number", "text", "backticks", "name", "(", *UNARY_PRECEDENCE}:
            raise InputError(self._describe_missing_operand())
        kind, text = self._consume_token()
        if kind == "number":
            if not math.isfinite(value := float(text.removesuffix("L"))):
                raise InputError(Message("A number can be at most about 1e308."))
            return Number(value)
        if kind == "text":
            return String(_unquote_text(text))
        if kind == "backticks":
            return Name(_unquote_text(text))
        if kind == "name":
            return self._parse_call(text, depth) if self.next_token.kind == "(" else Name(text)
        if kind == "(":
            inner = self.parse_expression(0, depth + 1)
            self.expect_token(")")
            return inner
        return UnaryOp(kind, self.parse_expression(UNARY_PRECEDENCE[kind], depth + 1))

    def _parse_call(self, function: str, depth: int) -> Call:
        arguments: list[Node] = []
        keywords: list[tuple[str, Node]] = []
        self.expect_token("(")
        while self.next_token.kind != ")":
            if arguments or keywords:
                self.expect_token(",")
            if self.next_token.kind == "name" and self.tokens[self._position + 1].kind == "=":
                keyword = self._consume_token().text
                self.expect_token("=")
                keywords.append((keyword, self.parse_expression(0, depth + 1)))
            else:
                arguments.append(self.parse_expression(0, depth + 1))
        self.expect_token(")")
        call = Call(function, tuple(arguments), tuple(keywords))
        bind_arguments(call)
        return call

    def _describe_missing_operand(self) -> Message:
        if self._position == 0:
            return Message(t"An operand is missing before “{self.next_token.text}”.")
        token = self.tokens[self._position - 1].text
        return Message(t"An operand is missing after “{token}”.")

    def _describe_unexpected_token(self) -> Message:
        """Explain why the next token can't follow a complete operand."""
        before, after = self.tokens[self._position - 1].text, self.next_token.text
        default = Message(t"An operator is missing between “{before}” and “{after}”.")
        return {
            "end": Message("A bracket is opened but never closed."),
            ")": Message("A bracket is closed but was never opened."),
            "=": Message("To test for equality, write == rather than =."),
            "~": Message("Only a formula has a ~, and only one, outside any brackets."),
            ",": Message("A comma only separates a function's arguments. Decimals take a point, as in 1.5."),
        }.get(self.next_token.kind, join_sentences(default, _BACKTICKS_HINT))
