"""Infers a table's position and column names from a file's first rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from nnsel_gui.core.errors import InputError
from nnsel_gui.data.number_parsing import parse_number
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.readers.cells import is_blank, is_number_or_date, normalize_text, quote_cell
from nnsel_gui.readers.context import ReadContext, SourceRow
from nnsel_gui.readers.file_head import FileHead, is_year
from nnsel_gui.readers.header import METADATA_LABEL, find_first_row, find_header, find_rival_header
from nnsel_gui.readers.options import AmbiguousInputError


@dataclass(frozen=True)
class TableLayout:
    names: list[str]  # as written; blank where there is none
    first_row: int  # the number of the file's first row of data
    has_row_names: bool
    value_columns: frozenset[int]  # those of numbers or dates


def find_layout(rows: Sequence[SourceRow], context: ReadContext) -> TableLayout:
    options = context.options
    context.head_rows = list(rows)
    context.detected |= dict.fromkeys(["header_row", "first_row", "footer_rows", "row_names"])
    rows = [SourceRow(number, list(map(normalize_text, cells))) for number, cells in rows]
    if all(is_blank(row.cells) for row in rows):
        raise InputError(Message(t"{context.name} is empty."))
    head = FileHead(rows, options.missing_markers, max(options.header_row or 0, (options.first_row or 1) - 1))
    nonblank_rows = head.rows
    if options.header_row is None:
        header = find_header(head, before=options.first_row)
    else:
        header = _get_header_index(head, options.header_row)
    first = find_first_row(head, header) if not options.first_row else head.get_index(options.first_row)
    if header is not None and first <= header:
        raise AmbiguousInputError(Message("The first data row must come after the header row."), "first_row")
    if first >= len(nonblank_rows):
        raise InputError(Message(t"{context.name} has no rows of data."))
    names, has_row_names = _infer_names(head, header, first, context)

    header_row = 0 if header is None else nonblank_rows[header].number
    context.detected |= {"header_row": header_row, "first_row": nonblank_rows[first].number, "row_names": has_row_names}
    if header is None and options.header_row is None:
        context.notes.append(Message("There is no header row, so the columns are named V1, V2 and so on."))
    if options.header_row is None and (header is not None or not options.first_row):
        # The upper row of a two-row header is part of the names.
        is_merged = header is not None and _is_merged_header(head, header)
        _note_skipped_rows(nonblank_rows[: first if header is None else header - is_merged], context)
    if header is not None and not options.first_row:
        _note_skipped_rows(nonblank_rows[header + 1 : first], context)
    if header is not None and options.header_row is None and (rival := find_rival_header(head, first)) is not None:
        row, text = nonblank_rows[rival].number, quote_cell(" ".join(nonblank_rows[rival].cells))
        cause = Message(t"Row {row:d} of the file, {text}, has words where the data have numbers. It was read as data.")
        advice = Message("If it names the columns, choose it as the header row.")
        context.assumptions.append(AmbiguousInputError(join_sentences(cause, advice), "header_row"))
    if has_row_names and options.row_names is None:
        context.notes.append(Message("The first column holds row names, so it was skipped."))
    return TableLayout(names, nonblank_rows[first].number, has_row_names, frozenset(head.value_columns))


def _note_skipped_rows(rows: Sequence[SourceRow], context: ReadContext) -> None:
    if rows:
        first, last, text = rows[0].number, rows[-1].number, quote_cell(" ".join(rows[0].cells))
        context.notes.append(
            Message(
                t"The file's row {first:d}, {text}, was skipped as a heading.",
                t"The file's rows {first:d} to {last:d}, from {text}, were skipped as headings.",
                count=len(rows),
            )
        )


def _get_header_index(head: FileHead, number: int) -> int | None:
    if number and not any(row.number == number for row in head.rows):
        raise AmbiguousInputError(Message(t"Row {number:d} is empty, so it can't be the header row."), "header_row")
    return head.get_index(number) if number else None


def _infer_names(head: FileHead, header: int | None, first: int, context: ReadContext) -> tuple[list[str], bool]:
    """Return the column names, and whether the first column holds row names."""
    has_row_names = context.options.row_names
    if header is None:
        return [""] * head.width, bool(has_row_names)
    names = _merge_header_rows(head.get_header_cells(header), head, header)
    data = [row.cells for row in head.rows[first:] if len(row.cells) == head.width]
    has_labels = _are_row_names([cells[0] for cells in data])
    if len(names) == head.width - 1 and head.width - 1 in head.used_columns:
        # Unsorted integers may instead be the integer parts of numbers split at a decimal comma.
        row_numbers = [parse_number(cells[0]) or 0 for cells in data]
        may_be_split = context.detected.get("separator") == "," and row_numbers != sorted(row_numbers)
        if has_row_names is None and (may_be_split or not has_labels):
            row, name_count = head.rows[header].number, len(names)
            cause = Message(t"Row {row:d} names {name_count} of {head.width} columns.")
            advice = Message("Choose whether the first column holds row names.")
            raise AmbiguousInputError(join_sentences(cause, advice), "row_names")
        names = ["", *names] if has_labels or has_row_names else [*names, ""]
    if has_row_names is None:
        has_row_names = has_labels and len(names) > 1 and names[0] in ("", "Unnamed: 0")
    return names, has_row_names


def _is_merged_header(head: FileHead, header: int) -> bool:
    names = head.get_header_cells(header)
    return _merge_header_rows(names, head, header) != names


def _merge_header_rows(names: list[str], head: FileHead, header: int) -> list[str]:
    """Merge a two-row header: the upper row fills blank `names` and prefixes duplicate ones."""
    number, above = head.rows[header - 1]
    is_joined = number + 1 == head.rows[header].number and len(above) == len(names)
    if not is_joined or sum(map(bool, above)) < 2 or METADATA_LABEL.fullmatch(above[0]):
        return names
    groups: Iterator[str] = accumulate(above, lambda previous, cell: cell or previous)
    counts = Counter(names)
    return [
        f"{group} {name}".strip() if name and counts[name] > 1 else name or upper
        for name, upper, group in zip(names, above, groups, strict=True)
    ]


def _are_row_names(cells: list[str]) -> bool:
    """Whether `cells` are distinct texts or integers. Years and measurements are data."""
    if not cells or not all(cells) or len(set(cells)) < len(cells):
        return False
    integers = [cell.rstrip(":") for cell in cells if cell.rstrip(":").isdecimal()]
    if len(integers) == len(cells):
        return not all(len(integer) == 4 and is_year(int(integer)) for integer in integers)
    return 2 * sum(map(is_number_or_date, cells)) < len(cells)
