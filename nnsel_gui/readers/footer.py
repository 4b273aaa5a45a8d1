"""Detects totals and notes below the data."""

import re
from collections.abc import Container, Iterator, Mapping

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.readers.cells import is_number_or_date, quote_cell
from nnsel_gui.readers.context import ReadContext
from nnsel_gui.readers.dates import is_date_like
from nnsel_gui.readers.durations import is_full_time
from nnsel_gui.readers.options import AmbiguousInputError
from nnsel_gui.readers.raw_columns import RawColumn

MAX_FOOTER_ROWS = 100
_MAX_SUMMARY_ROWS = 8
_NOTE = re.compile(r"(?:sources?|notes?|quelle|fuente)\b.*:|[#*†]+ |```|\(\d+ rows?\)", re.IGNORECASE)
_SUMMARY_LABEL = re.compile(
    r"(?:grand )?(?:totals?|sum|mean|average|summe|gesamt|totale?|totaal|итого|合计|合計):?", re.IGNORECASE
)


def find_footer_start(
    columns: Mapping[int, RawColumn], value_columns: Container[int], ragged_rows: Container[int], context: ReadContext
) -> int:
    raw_columns = list(columns.values())
    row_count = data_end = len(raw_columns[0])
    if context.options.footer_rows is not None:
        return max(0, row_count - context.options.footer_rows)
    while data_end > max(1, row_count - MAX_FOOTER_ROWS):
        cells = [raw.get_text(data_end - 1) for raw in raw_columns]
        is_note = _is_note(cells, data_end - 1 in ragged_rows, min(columns) in value_columns)
        if not (is_note or _is_margin_note(cells, raw_columns)):
            break
        data_end -= 1
    numeric_columns = [raw for index, raw in columns.items() if index in value_columns]
    data_end = _find_summary_start(raw_columns, numeric_columns, data_end, context)
    if count := row_count - data_end:
        text = quote_cell(" ".join(raw.get_text(data_end) for raw in raw_columns))
        context.notes.append(
            Message(
                t"The last row, {text}, was skipped as totals or notes.",
                t"The last {count} rows, from {text}, were skipped as totals or notes.",
                count=count,
            )
        )
    return data_end


def _is_margin_note(cells: list[str], raw_columns: list[RawColumn]) -> bool:
    """Whether `cells` have only text, and only in unnamed columns."""
    nonempty = [(cell, raw) for cell, raw in zip(cells, raw_columns, strict=True) if cell]
    is_outside = bool(nonempty) and not any(raw.name or is_number_or_date(cell) for cell, raw in nonempty)
    return is_outside and any(raw.name for raw in raw_columns)


def _is_note(cells: list[str], is_ragged: bool, is_first_numeric: bool) -> bool:
    first, rest = cells[0], cells[1:]
    if not first or is_number_or_date(first) or is_full_time(first):
        return False
    # Split `first` too: a data row with another separator is not a note.
    has_values = any(map(is_number_or_date, [*rest, *re.split("[,;\t|]", first)[1:]]))
    if _NOTE.match(first):
        return is_ragged or not all(rest) or not has_values
    if has_values:
        return False
    is_prose = ":" in first or len(first.split()) > 3
    return is_ragged or (bool(rest) and not any(rest) and (is_first_numeric or is_prose))


@np.errstate(over="ignore", invalid="ignore")
def _find_summary_start(
    raw_columns: list[RawColumn], numeric_columns: list[RawColumn], row_count: int, context: ReadContext
) -> int:
    """Return the index of the first row of totals or means, by its label or its values, or else `row_count`."""
    for row in range(max(2, row_count - _MAX_SUMMARY_ROWS), row_count):
        label = next((text for raw in raw_columns if (text := get_summary_label(raw, row))), "")
        if label:
            if any(_is_aggregate(raw, row, context, allow_mean=True) for raw in numeric_columns):
                return row
            raise _build_summary_error(Message(t"The row labelled “{label}” may summarise the others."))
    last = row_count - 1
    texts = {raw: raw.get_text(last) for raw in numeric_columns if row_count > 4}
    nonempty = [raw for raw, text in texts.items() if is_number_or_date(text) and not is_date_like(text)]
    if len(nonempty) < sum(map(is_number_or_date, texts.values())):
        return row_count  # a total has no date
    if not nonempty:
        return row_count
    is_total = all(_is_aggregate(raw, last, context) for raw in nonempty)
    if is_total and len(nonempty) > 1:
        return last
    # A row of means may also be a data row whose missing values were imputed.
    has_fraction = any(not raw.get_text(last).isdecimal() for raw in nonempty)
    if is_total or (len(nonempty) > 1 and has_fraction and all(_is_mean(r, last, context) for r in nonempty)):
        cell = quote_cell(nonempty[0].get_text(last))
        raise _build_summary_error(Message(t"The last row, with {cell}, may summarise the others."))
    return row_count


def _build_summary_error(cause: Message) -> AmbiguousInputError:
    advice = Message("Choose the number of footer rows to skip, or 0.")
    return AmbiguousInputError(join_sentences(cause, advice), "footer_rows")


def get_summary_label(raw: RawColumn, row: int) -> str:
    """Return the cell at `row` if it is a label such as Total that occurs only once in `raw`, or else ""."""
    text = raw.get_text(row)
    if not _SUMMARY_LABEL.fullmatch(text) or np.count_nonzero(raw.codes == raw.get_code(row)) > 1:
        return ""
    return text


def _is_aggregate(raw: RawColumn, row: int, context: ReadContext, allow_mean: bool = False) -> bool:
    for reported, preceding in _iter_candidates(raw, row, context):
        targets, tolerance = ([preceding.sum(), preceding.mean()], 5e-3) if allow_mean else ([preceding.sum()], 1e-6)
        if any(abs(reported - target) < tolerance * abs(target) for target in targets):
            return True
    return False


def _is_mean(raw: RawColumn, row: int, context: ReadContext) -> bool:
    candidates = _iter_candidates(raw, row, context)
    return any(abs(reported - preceding.mean()) < 1e-3 * preceding.std() for reported, preceding in candidates)


def _iter_candidates(raw: RawColumn, row: int, context: ReadContext) -> Iterator[tuple[float, FloatArray]]:
    """Yield the number at `row` and the numbers above it, for each possible decimal mark."""
    for numbers in raw.iter_numeric_values(context.options.decimal):
        is_missing = np.isnan(preceding := numbers[:row])
        preceding = preceding[~is_missing] if is_missing.any() else preceding
        if not np.isnan(numbers[row]) and np.count_nonzero(preceding) > 1:
            yield numbers[row], preceding
