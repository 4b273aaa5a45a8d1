"""Removes the markup that some programs add to every line of a table."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from nnsel_gui.i18n import Message
from nnsel_gui.readers.cells import is_blank, is_number_or_date
from nnsel_gui.readers.context import ReadContext

_BOX_TRANSLATION = str.maketrans("│┆┃║", "||||")
_EUROSTAT_HEADER = re.compile(r"[^\t]+\\(TIME_PERIOD|time)\t")
_EUROSTAT_FLAGS = re.compile(r"(?<=[\d:]) [a-z]{1,4}(?=\t|$)")


def _unquote_line(line: str) -> str:
    """A spreadsheet that opened a CSV as one column saves each line as one quoted cell."""
    match = re.fullmatch(r'"((?:[^"]|"")*)"\n?', line)
    if not match or is_number_or_date(match[1]) or not re.search("[,;\t][^ ]", match[1]):
        return line  # a number, or prose
    return match[1].replace('""', '"') + "\n"


def _strip_stata_box(line: str) -> str:
    """Remove the border and row number of Stata's `list` output."""
    match = re.fullmatch(r" *(?:\d+\.)? \|( [^|]* )\|\s*", line)
    return match[1] + "\n" if match else line


def _convert_latex_row(line: str) -> str:
    match = re.fullmatch(r"(.*&.*)\\\\ *(?:\\hline)?\s*", line)
    if match:
        return match[1].replace("&", "\t") + "\n"
    return "\n" if line.lstrip().startswith("\\") else line


def _normalize_bars(line: str) -> str:
    return line.translate(_BOX_TRANSLATION)


def _normalize_commas(line: str) -> str:
    """Replace the full-width commas of Chinese and Japanese input methods."""
    return line if "," in line or "\t" in line else line.replace("，", ",")


def detect_line_filter(lines: Sequence[str], context: ReadContext) -> Callable[[str], str] | None:
    """Return the Eurostat filter if the header matches, or else the first that changes most `lines`, or None."""
    if lines and _EUROSTAT_HEADER.match(lines[0]):
        context.notes.append(Message("Eurostat's flags, such as p for provisional, were removed."))
        return partial(_EUROSTAT_FLAGS.sub, "")
    nonblank_lines = [line for line in lines[:30] if not is_blank([line.strip()])]
    for line_filter in (_unquote_line, _strip_stata_box, _convert_latex_row, _normalize_bars, _normalize_commas):
        if 4 * sum(line_filter(line) != line for line in nonblank_lines) > 3 * len(nonblank_lines):
            return line_filter
    return None
