"""Detects a date column that a spreadsheet converted only in part.

A month-first spreadsheet converts the day-first text 02/03/2024 to February 3, and leaves 14/03/2024 as text.
"""

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.data.cells import format_cell_value
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.readers import dates
from nnsel_gui.readers.cells import quote_cell
from nnsel_gui.readers.context import ReadContext
from nnsel_gui.readers.options import AmbiguousInputError
from nnsel_gui.readers.raw_columns import RawColumn


def resolve_swapped_dates(raw: RawColumn, days: FloatArray, context: ReadContext) -> FloatArray:
    """Return `days`, the dates of `raw`, with day and month exchanged in its converted cells if the options say so.

    Raises AmbiguousInputError if they may have been swapped and no option decides.
    """
    unconverted = list(filter(dates.depends_on_order, raw.sample_texts()))
    both_orders = dates.parse_dates(unconverted, "dmy") + dates.parse_dates(unconverted, "mdy")
    if 2 * np.isnan(both_orders).sum() <= len(unconverted):
        return days  # a spreadsheet would have converted the texts that are valid in both orders
    is_converted = ~np.isnan(days)
    is_converted[raw.find_rows([code for code, text in enumerate(raw.texts) if dates.depends_on_order(text)])] = False
    converted = days[is_converted]
    whole_days = np.floor(converted).astype(np.int64)
    months = whole_days.astype("datetime64[D]").astype("datetime64[M]")
    year, month_index = np.divmod(months.astype(np.int64), 12)
    day = whole_days - months.astype("datetime64[D]").astype(np.int64) + 1
    swapped = converted + (dates.count_epoch_days(1970 + year, day, month_index + 1) - whole_days)
    if (day > 12).any() or (swapped == converted).all():
        return days

    options, index = context.options, np.argmax(swapped != converted)
    name, text = quote_cell(raw.name), quote_cell(unconverted[0])
    stored, typed = (format_cell_value(values[index], "date") for values in (converted, swapped))
    context.detected["swap_dates"] = None
    if options.swap_dates is None and options.date_order is None:
        cause = Message(
            t"Column {name} mixes date cells with text such as {text}, so a spreadsheet may have swapped "
            t"the day and the month: {stored} may have been typed as {typed}."
        )
        advice = Message("Choose whether to swap them back, or the date order in which they were typed.")
        raise AmbiguousInputError(join_sentences(cause, advice), "swap_dates", "date_order")
    if options.swap_dates is False:
        return days
    context.detected["swap_dates"] = True
    context.notes.append(Message(t"In {name}, day and month were swapped in the date cells: {stored} became {typed}."))
    days[is_converted] = swapped
    return days
