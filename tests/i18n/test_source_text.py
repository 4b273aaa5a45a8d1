"""No English sentence in the source bypasses `Message`, including those of errors that no test triggers."""

import ast
import builtins
import re
from pathlib import Path

import pytest

import nnsel_gui

PACKAGE_DIRECTORY = Path(nnsel_gui.__file__).parent
PROSE = re.compile(r"(?<![\w\\<.%-])(?:[A-Z][a-z]+ [a-z]+|[a-z]{2,} [a-z]{2,} [a-z]{2,})\b")
WORD_LIST = re.compile(r"[a-z_=-]+( [a-z_=-]+){3,}\s*")  # identifiers, to be split
CODE = re.compile(r"^(import |\\documentclass)")
PYTHON_INTERFACE = Path("api")  # its docstrings and built-in exceptions are for programmers
CITATION = re.compile(r"\(\d{4}[a-z]?\)\. ")


def iter_literals(node):
    """Yield the string literals under `node`, except docstrings, messages and programmers' errors."""
    match node:
        case ast.Expr(ast.Constant()) | ast.Assert() | ast.Call(ast.Name("Message" | "translate")):
            return
        case ast.Raise(ast.Call(ast.Name(name))) if hasattr(builtins, name):
            return
        case ast.Constant(str()):
            yield node
    for child in ast.iter_child_nodes(node):
        yield from iter_literals(child)


def find_prose(source):
    literals = iter_literals(ast.parse(source))
    return [
        (node.lineno, node.value)
        for node in literals
        if PROSE.search(node.value)
        and not (CITATION.search(node.value) or WORD_LIST.fullmatch(node.value) or CODE.match(node.value))
    ]


@pytest.mark.parametrize("source", ['raise InputError("Add a model.")', 'label = f"{n} rows are missing here"'])
def test_prose_outside_a_message_is_detected(source):
    assert find_prose(source)


def test_source_has_no_prose_outside_messages():
    sources = {path.relative_to(PACKAGE_DIRECTORY): path.read_text("utf-8") for path in PACKAGE_DIRECTORY.rglob("*.py")}
    sources = {path: source for path, source in sources.items() if not path.is_relative_to(PYTHON_INTERFACE)}
    assert [f"{path}:{line}: {text!r}" for path, source in sources.items() for line, text in find_prose(source)] == []
