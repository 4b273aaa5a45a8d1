"""Splits whitespace-separated lines, either by token or by fixed column positions."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter

from nnsel_gui.readers.cells import is_number_or_date

type Spans = tuple[tuple[int, int], ...]  # where each column starts and ends
_MAX_DISTANCE = 1 << 30
_TOKEN = re.compile(r'"(?:\\"|[^"]|"")*"(?!\S)|[^ \t\n]+')


def split_on_whitespace(line: str) -> list[str]:
    return list(map(_unquote_token, _TOKEN.findall(line)))


def split_fixed_width(spans: Spans, line: str) -> list[str]:
    """Split `line` at `spans`. A line that doesn't fit them, such as a title, is returned as one cell."""
    cells, line = [""] * len(spans), line.expandtabs()
    for token in _TOKEN.finditer(line):
        start, end = token.span()
        index = bisect_right(spans, start, key=itemgetter(1))
        overlapping = [i for i in (index, index + 1) if i < len(spans) and spans[i][0] < end]
        if not overlapping and not is_number_or_date(token[0]):  # a longer text than any in the first rows
            neighbours = {index - 1: line[start - 2 : start - 1], index: line[end + 1 : end + 2]}
            overlapping = [i for i, character in neighbours.items() if character.strip() and 0 <= i < len(spans)][-1:]
        if len(overlapping) != 1:
            return [line.strip()]
        cells[overlapping[0]] = f"{cells[overlapping[0]]} {_unquote_token(token[0])}".lstrip()
    return cells


def find_spans(lines: Sequence[str]) -> Spans:
    """Return the spans between the blank character positions common to the data lines and the header."""
    lines = [line.expandtabs().rstrip() for line in lines if line.strip()]
    counts = [sum(map(is_number_or_date, line.split())) for line in lines]
    mode = Counter(count for count in counts if count).most_common(1)
    data_rows = [index for index, count in enumerate(counts) if mode and 2 * count > mode[0][0]]
    if not data_rows:
        return ()
    # The table is the longest run of data lines without two consecutive text lines.
    breaks = [0, *(i for i in range(1, len(data_rows)) if data_rows[i] > data_rows[i - 1] + 2), len(data_rows)]
    data_rows = max((data_rows[start:end] for start, end in pairwise(breaks)), key=len)
    body = lines[data_rows[0] : data_rows[-1] + 1]
    spans = _find_occupied_spans(body)
    if data_rows[0]:
        header = lines[data_rows[0] - 1]
        joined = _find_occupied_spans([header, *body])
        if sum(_overlaps_any_span(span, spans) for span in joined) >= len(spans) - _count_text_spans(spans, body):
            spans = _merge_spans_by_header(joined, header, body)
    return tuple(spans) if len(spans) > 1 else ()


def _merge_spans_by_header(spans: list[tuple[int, int]], header: str, body: list[str]) -> list[tuple[int, int]]:
    """Merge into a neighbour each span that holds only part of a column name or of a text cell."""
    cells = [[line[start:end].strip() for line in body] for start, end in spans]
    has_values = [any(map(is_number_or_date, column)) for column in cells]
    merged: list[tuple[int, int]] = []
    pending_start = None
    for index, (start, end) in enumerate(spans):
        left_gap = start - merged[-1][1] if merged else _MAX_DISTANCE
        right_gap = spans[index + 1][0] - end if index + 1 < len(spans) else _MAX_DISTANCE
        is_unnamed_text = index > 0 and not header[start:end].strip() and not has_values[index]
        if is_unnamed_text:
            left_gap += _MAX_DISTANCE * has_values[index - 1]
            right_gap += _MAX_DISTANCE * any(has_values[index + 1 : index + 2])
            follows_row_names = len(merged) == 1 and left_gap == 1 and not header[:start].strip()
            if right_gap == 1 and not follows_row_names and not header[end + 1 : end + 2].strip():
                left_gap = _MAX_DISTANCE  # the next column is right-aligned, so its long texts start here
        start, pending_start = start if pending_start is None else pending_start, None
        if any(cells[index]) and not (is_unnamed_text and min(left_gap, right_gap) == 1):
            merged.append((start, end))
        elif merged and left_gap <= right_gap:
            merged[-1] = (merged[-1][0], end)
        else:
            pending_start = start
    return merged


def _overlaps_any_span(span: tuple[int, int], others: list[tuple[int, int]]) -> bool:
    index = bisect_right(others, span[0], key=itemgetter(1))
    return index < len(others) and others[index][0] < span[1]


def _count_text_spans(spans: list[tuple[int, int]], body: list[str]) -> int:
    """Count the `spans` without a number in `body`. One column name may cover several of them."""
    return sum(not any(is_number_or_date(line[start:end].strip()) for line in body) for start, end in spans)


def _find_occupied_spans(lines: Sequence[str]) -> list[tuple[int, int]]:
    occupied = bytearray(max(map(len, lines)))
    for line in lines:
        for token in _TOKEN.finditer(line):
            occupied[token.start() : token.end()] = b"\1" * len(token[0])
    return [run.span() for run in re.finditer(b"\1+", occupied)]


def _unquote_token(token: str) -> str:
    is_quoted = len(token) > 1 and token[0] == token[-1] == '"'
    # R's write.table puts a backslash before a quotation mark.
    return re.sub(r'["\\]"', '"', token[1:-1]) if is_quoted else token
