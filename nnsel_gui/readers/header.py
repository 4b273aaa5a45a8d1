"""Finds the header row and the first data row among a file's first rows."""

import re
from functools import partial
from itertools import chain, pairwise

from nnsel_gui.data.number_parsing import parse_number
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.readers.cells import is_number_or_date
from nnsel_gui.readers.dates import is_date_like
from nnsel_gui.readers.durations import is_full_time
from nnsel_gui.readers.file_head import TEXT, VALUE, FileHead, is_year
from nnsel_gui.readers.options import AmbiguousInputError

METADATA_LABEL = re.compile(r".*:|source|author|title|notes?|created|exported|updated", re.IGNORECASE)
_MIN_DATA_RUN = 3


def find_header(head: FileHead, before: int | None) -> int | None:
    candidates = range(head.get_index(before) if before else _find_data_start(head) + 1)
    headings = [index for index in candidates if _is_header_candidate(head, index)]
    if not head.value_columns:
        return max(headings or candidates, key=head.count_filled_cells, default=None)
    if text_headings := [index for index in headings if head.is_text_row(index)]:
        return _select_header(head, text_headings)
    # The only numeric column may be unnamed row numbers.
    if head.value_columns == [0] and (names := list(filter(head.has_unnamed_first_column, candidates))):
        return names[0]
    first = next(filter(head.is_full, candidates), None)
    if first is None or _is_numeric_header(head, first):
        return first
    name_count = sum(map(bool, head.rows[first - 1].cells))
    if first and not before and name_count > 1 and head.is_text_row(first - 1):
        row, column_count = head.rows[first - 1].number, len(head.used_columns)
        cause = Message(t"Row {row:d} has {name_count} names, but the data have {column_count} columns.")
        advice = Message("Choose the header row, or another separator.")
        raise AmbiguousInputError(join_sentences(cause, advice), "header_row")
    return None


def find_first_row(head: FileHead, header: int | None) -> int:
    if header is None:
        rows = range(len(head.rows))
        return next((index for index in rows if head.is_full(index) or head.is_value_row(index)), 0)
    first = header + 1
    while first < len(head.rows) and _is_subheading(head, first):
        first += 1
    return first


def _select_header(head: FileHead, headings: list[int]) -> int:
    """Return the best-scoring row of the last block of adjacent `headings`."""
    block = [headings.pop()]
    while headings and _are_adjacent(head, headings[-1], block[0]):
        block.insert(0, headings.pop())
    header = max(block, key=partial(_score_header, head))
    data_rows = [index for index in range(header) if head.is_data(index) and not _is_label_and_value(head, index)]
    if data_rows and headings and _is_interrupted_table(head, headings[-1], header):
        return _select_header(head, headings)
    if data_rows:
        row = head.rows[header].number
        message = Message(t"Row {row:d} looks like the header, but there are data above it. Choose the header row.")
        raise AmbiguousInputError(message, "header_row")
    return header


def _is_label_and_value(head: FileHead, index: int) -> bool:
    """Whether row `index` is like "Year, 2024", and unlike the data."""
    if head.count_filled_cells(index) > 2:
        return False
    is_labelled = bool(METADATA_LABEL.fullmatch(head.rows[index].cells[0]))
    return is_labelled or TEXT in head.get_kinds(index, head.value_columns)


def _is_interrupted_table(head: FileHead, upper: int, lower: int) -> bool:
    """Whether only data rows, without blank rows, separate the text rows `upper` and `lower`."""
    is_contiguous = all(map(head.is_adjacent_to_next, range(upper, lower)))
    return is_contiguous and all(map(head.is_data, range(upper + 1, lower)))


def find_rival_header(head: FileHead, first: int) -> int | None:
    """Return the index of a row among the first data rows, from `first`, that could instead be the header."""
    indices = range(first, _find_data_start(head))
    candidates = (index for index in indices if _is_header_candidate(head, index) and head.is_text_row(index))
    return next((index for index in candidates if not head.is_data_like(index)), None)


def _is_header_candidate(head: FileHead, index: int) -> bool:
    has_names = not head.value_columns or TEXT in head.get_kinds(index, head.value_columns)
    is_too_wide = any(head.get_header_cells(index)[head.width :]) and head.is_title(index)
    return has_names and head.is_full(index) and not is_too_wide


def _find_data_start(head: FileHead) -> int:
    """Return the index at which the first run of data rows starts."""
    rows = range(len(head.rows))
    # In a two-column file, a preamble of instrument settings is as wide as the data.
    is_setting = [head.get_kinds(index, head.value_columns) == TEXT + VALUE for index in rows]
    is_data_row = [head.is_data(index) and not (head.width == 2 and is_setting[index]) for index in rows]
    runs = (index for index in rows if all(is_data_row[index : index + _MIN_DATA_RUN]))
    return next(chain(runs, filter(head.is_value_row, reversed(rows))), rows[-1])


def _are_adjacent(head: FileHead, upper: int, lower: int) -> bool:
    """Whether `upper` and `lower` belong to one header, or `lower` is a data row with text in numeric columns."""
    if head.rows[upper].cells == head.rows[lower].cells:
        return True  # concatenated files
    if lower == upper + 1:
        return head.is_adjacent_to_next(upper) or head.is_data_like(lower)
    return head.is_data_like(lower)


def _score_header(head: FileHead, index: int) -> tuple[int, ...]:
    cells = head.get_header_cells(index)
    is_comment = head.rows[index].cells[0][:1] == "#" and head.is_title(index)
    is_note = bool(METADATA_LABEL.fullmatch(cells[0])) or is_comment
    name_count = head.width if head.is_header_continuation(index) else len(set(filter(None, cells)))
    return not is_note, not head.is_unit_row(index), name_count, VALUE not in head.kinds[index]


def _is_subheading(head: FileHead, index: int) -> bool:
    kinds = head.get_kinds(index, head.value_columns)
    if VALUE in kinds:  # some units parse as numbers, such as $1000
        has_units = head.is_unit_row(index) or (head.is_text_row(index) and kinds.count(TEXT) > 2)
        return has_units and TEXT in kinds and not head.has_repeated_text(index)
    if TEXT not in kinds or head.has_repeated_text(index):
        return not head.value_columns and head.is_unit_row(index)
    labelled = TEXT in head.get_kinds(index, head.text_columns)
    unlabelled = bool(head.text_columns) and not labelled
    return kinds.count(TEXT) > 1 or unlabelled or head.is_unit_row(index)


def _is_numeric_header(head: FileHead, index: int) -> bool:
    """Whether row `index` has years, dates or times as column names. Raises AmbiguousInputError if it is unclear."""
    row, below = head.rows[index], head.rows[index + 1 :]
    cells = [cell for column, cell in enumerate(row.cells) if column in head.value_columns]
    numbers = [parse_number(cell) or 0 for cell in cells if is_number_or_date(cell)]
    has_text = TEXT in head.get_kinds(index, head.value_columns)
    next_values = [cell for r in below[:2] for cell in r.cells if is_number_or_date(cell)]
    if sum(map(is_date_like, cells)) > 1 and not any(map(is_date_like, next_values)):
        return bool(next_values)
    if sum(map(is_full_time, cells)) > 1 and not any(is_full_time(cell) for r in below[:2] for cell in r.cells):
        return bool(next_values)
    years = {number for number in numbers if is_year(number)}
    if len(years) == len(numbers) > 1 - has_text:
        next_cells = (cell for r in below[:2] for cell in r.cells[head.value_columns[0] :])
        if has_text or not any(is_year(parse_number(cell) or 0) for cell in next_cells):
            return True
    is_integer = all(cell.isdecimal() for cell in cells) and len(row.cells) == head.width
    is_sequence = len(numbers) > 2 and numbers[0] in (0, 1)
    is_sequence &= all(current == previous + 1 for previous, current in pairwise(numbers))
    is_distinctive = is_sequence or any(head.is_unique_label(index, c) for c in head.text_columns if is_integer)
    if has_text or (is_integer and is_distinctive):
        message = Message(t"Row {row.number:d} could be data or column names. Choose the header row, or 0 for none.")
        raise AmbiguousInputError(message, "header_row")
    return False
