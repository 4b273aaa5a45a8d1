"""SPSS, Stata and SAS files. Declared missing codes are missing, and value labels are levels."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.readers.context import ReadContext, build_percent_step, ignore_warnings
from nnsel_gui.readers.display_formats import apply_display_format
from nnsel_gui.readers.encodings import build_encoding_error, report_assumed_encoding
from nnsel_gui.readers.raw_columns import ColumnBuffer, RawColumn
from nnsel_gui.readers.typed_columns import apply_value_labels, create_text_buffer, label_texts


class StatisticalFormat(NamedTuple):
    program: str
    function_name: str  # in pyreadstat
    signature: bytes = b"(?!)"  # a pattern of the first bytes


FORMATS = {
    ".sav": StatisticalFormat("SPSS", "read_sav", rb"\$FL2"),
    ".zsav": StatisticalFormat("SPSS", "read_sav", rb"\$FL3"),
    ".por": StatisticalFormat("SPSS", "read_por"),
    ".dta": StatisticalFormat("Stata", "read_dta", rb"<stata_dta>"),
    ".sas7bdat": StatisticalFormat("SAS", "read_sas7bdat", rb"\0{12}\xc2\xea\x81\x60"),
    ".xpt": StatisticalFormat("SAS", "read_xport", rb"HEADER RECORD\*{7}LIB"),
}
_UNICODE_STATA_SIGNATURE = re.compile(rb"<stata_dta><header><release>(?!117)")  # Stata 14 and later
_DECODING_FAILURE = re.compile("codec|encoding|character set")  # in the messages of Python and ReadStat
_BATCH_CELLS = 200_000
# Every batch decompresses the file from its start, so the number of batches is limited.
_MAX_BATCH_COUNT = 12


def find_format(head: bytes, suffix: str) -> StatisticalFormat | None:
    """Return the format of a file that starts with `head`, or else the format of its lower-case `suffix`."""
    return next((entry for entry in FORMATS.values() if re.match(entry.signature, head)), FORMATS.get(suffix))


def read_statistical_file(path: Path, context: ReadContext) -> Iterator[Step[list[RawColumn]]]:
    import pyreadstat

    ignore_warnings("pyreadstat")
    with path.open("rb") as file:
        head = file.read(64)
    program, function_name, _ = find_format(head, path.suffix.lower()) or FORMATS[".sav"]
    reader_options: dict[str, Any] = {"output_format": "dict", "disable_datetime_conversion": True}
    if function_name != "read_por" and context.options.encoding:
        reader_options["encoding"] = context.options.encoding
    # ReadStat assumes Windows-1252 for a file from Stata 13 or earlier, which declares no encoding.
    is_encoding_assumed = program == "Stata" and not _UNICODE_STATA_SIGNATURE.match(head)
    encoding = context.options.encoding or ("windows-1252" if is_encoding_assumed else None)

    def read_batch(**keywords: Any) -> tuple[dict[str, list[Any]], Any]:
        try:
            with context.wrap_parser_errors(program), path.open("rb") as file:
                return getattr(pyreadstat, function_name)(file, **reader_options, **keywords)
        except InputError as error:
            if _DECODING_FAILURE.search(str(error.__cause__)):
                raise build_encoding_error(context.detected["encoding"], context) from None
            raise

    context.detected["encoding"] = encoding or "utf-8"
    metadata = read_batch(metadataonly=True)[1]
    context.detected["encoding"] = encoding or (metadata.file_encoding or "utf-8").lower()
    total_rows, width = max(metadata.number_rows or 0, 0), max(len(metadata.column_names), 1)
    context.check_size(total_rows * width)
    batch_size = context.max_rows or max(_BATCH_CELLS // width + 1, total_rows // _MAX_BATCH_COUNT)
    labels = metadata.variable_value_labels or _read_catalogue_labels(path, metadata, context)
    buffers = [
        create_text_buffer(name or "", context)
        if metadata.readstat_variable_types.get(name) == "string"
        else ColumnBuffer(name or "", context.options.missing_markers)
        for name in metadata.column_names
    ]
    rows_read = 0
    while not context.has_enough_rows(rows_read):
        columns = read_batch(row_offset=rows_read, row_limit=batch_size)[0]
        for buffer, cells in zip(buffers, columns.values(), strict=False):
            if buffer.is_text:
                texts = [cell if isinstance(cell, str) else None for cell in cells]
                buffer.add_texts(label_texts(texts, labels.get(buffer.name, {})))
            else:
                buffer.add_cells(cells)
            yield build_percent_step(rows_read, total_rows)
        row_count = len(next(iter(columns.values()), ()))
        rows_read += row_count
        context.check_size(rows_read * width)
        if row_count < batch_size or rows_read == total_rows:
            break
        batch_size = batch_size if total_rows else 2 * batch_size
    raw_columns = []
    for buffer in buffers:
        raw = buffer.build_column()
        if not raw.is_text:
            raw = apply_display_format(raw, program, metadata.original_variable_types.get(raw.name) or "", context)
        if not (raw.is_text or raw.is_date):
            apply_value_labels(
                raw, labels.get(raw.name, {}), metadata.variable_measure.get(raw.name) == "nominal", context
            )
        raw_columns.append(raw)
    shown_texts = chain.from_iterable((raw.name, *raw.texts, *raw.labels.values()) for raw in raw_columns)
    if is_encoding_assumed and not all(map(str.isascii, shown_texts)):
        report_assumed_encoding(context.detected["encoding"], context)
    yield build_percent_step(1, 1).with_result(raw_columns)


def list_catalogue_paths(data_path: Path) -> list[Path]:
    """Return the SAS catalogues that may hold the value labels of `data_path`, in search order."""
    if data_path.suffix.lower() != ".sas7bdat":
        return []
    return [data_path.with_suffix(".sas7bcat"), data_path.with_name("formats.sas7bcat")]


def _read_catalogue_labels(path: Path, metadata: Any, context: ReadContext) -> dict[str, dict[Any, str]]:
    """Return each variable's value labels from the SAS catalogue beside `path`, if there is one."""
    import pyreadstat

    catalogue = next(filter(Path.is_file, list_catalogue_paths(path)), None)
    if catalogue is None:
        return {}
    with context.wrap_parser_errors("SAS", catalogue.name), catalogue.open("rb") as file:
        formats = pyreadstat.read_sas7bcat(file, output_format="dict")[1].value_labels
    by_name = {_normalize_format_name(name): labels for name, labels in formats.items()}
    used = metadata.variable_to_label.items()
    return {variable: by_name.get(_normalize_format_name(name), {}) for variable, name in used}


def _normalize_format_name(name: str) -> str:
    """Remove the width and case: dose8. is the format DOSE, eight characters wide."""
    return name.upper().rstrip("0123456789.")
