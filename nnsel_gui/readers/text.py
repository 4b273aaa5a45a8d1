"""Reads delimited and aligned text: the layout from the first rows, then the rest in blocks."""

import io
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import IO, Any, TextIO

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.data.table import MAX_CELL_COUNT
from nnsel_gui.i18n import Message
from nnsel_gui.readers.bulk import BlockResult, BulkReader
from nnsel_gui.readers.context import ReadContext, SourceRow, build_percent_step
from nnsel_gui.readers.encodings import build_encoding_error, detect_encoding, report_assumed_encoding
from nnsel_gui.readers.file_head import SAMPLE_ROWS
from nnsel_gui.readers.layout import find_layout
from nnsel_gui.readers.line_filters import detect_line_filter
from nnsel_gui.readers.options import ALIGNED
from nnsel_gui.readers.raw_columns import RawColumn
from nnsel_gui.readers.splitting import RowSplitter, choose_splitter
from nnsel_gui.readers.table_builder import TableBuilder

_ENCODING_SAMPLE_BYTES, _MAX_ENCODING_SAMPLE_OFFSET = 512 << 10, 16 << 20
_MAX_LINE_LENGTH = 4 << 20
_SAMPLE_CHARACTERS = 100_000
_BLOCK_CHARACTERS = 3 << 20
_TEXT_BLOCK_ROWS = 25_000  # pandas holds the GIL while it makes a column's texts
_PREVIEW_BLOCK_SIZE = 30_000
_FALLBACK_BATCH_CELLS = 15_000
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19]")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.IGNORECASE)
_JSON = re.compile(r'\s*(?:(?:\[\s*)*\{\s*"|(?:\[\s*){2,}["\d-][^\]]*\]\s*[,\]])')


def read_text_file(path: Path, context: ReadContext) -> Iterator[Step[list[RawColumn]]]:
    encoding = context.detected["encoding"] = context.options.encoding or _detect_file_encoding(path)
    try:
        with path.open(encoding=encoding) as stream:
            report_assumed_encoding(encoding, context)
            yield from read_text(stream, path.stat().st_size, context)
    except UnicodeError:
        context.assumptions.clear()
        raise build_encoding_error(encoding, context) from None


def _detect_file_encoding(path: Path) -> str:
    """Judge the first block that is not ASCII, since ASCII is the same in every candidate encoding."""
    from bs4.dammit import EncodingDetector

    with path.open("rb") as file:
        sample = b""
        while sample.isascii() and file.peek(1) and file.tell() < _MAX_ENCODING_SAMPLE_OFFSET:
            sample = file.read(_ENCODING_SAMPLE_BYTES)
        if file.peek(1):  # the sample may end within a character
            if bom_encoding := EncodingDetector.strip_byte_order_mark(sample)[1]:
                return bom_encoding
            sample += re.split(rb"[\r\n]", file.read(_ENCODING_SAMPLE_BYTES), maxsplit=1)[0]
    return detect_encoding(sample)


def read_text(stream: TextIO, size: int, context: ReadContext) -> Iterator[Step[list[RawColumn]]]:
    lines = _read_head_lines(stream, context)
    separator = context.options.separator
    if lines and (declared := _SEPARATOR_LINE.fullmatch(lines[0])) and declared[1] != '"':
        lines[0], separator = "\n", separator or declared[1]
    context.detected |= {"separator": None, "short_rows": False}
    context.head_rows = [SourceRow(number, [line.rstrip()]) for number, line in enumerate(lines, 1)]
    start = context.options.header_row or context.options.first_row or 1
    line_filter = detect_line_filter(lines[start - 1 :], context)
    splitter = choose_splitter(list(map(line_filter or str, lines[start - 1 :])), separator)
    context.detected["separator"] = splitter.separator

    reader = _LineReader(stream, splitter, line_filter or str, context)
    offset = sum(map(len, lines))
    head_rows = list(reader.split_lines(lines))
    builder = TableBuilder(find_layout(head_rows, context), context)
    builder.add_rows(head_rows)
    estimated_rows = len(lines) * size // offset
    if estimated_rows * builder.width > MAX_CELL_COUNT / 2:
        yield from _check_line_count(stream, size, builder.width, context)
    for column in builder.columns:
        column.reserve_rows(context.max_rows or min(estimated_rows * 9 // 8, MAX_CELL_COUNT // builder.width))
    bulk_reader = BulkReader(builder, splitter.separator, head_rows, size)
    text_block_size = min(_BLOCK_CHARACTERS, _TEXT_BLOCK_ROWS * offset // len(lines))

    def get_block_size() -> int:
        if context.max_rows is not None:
            return _PREVIEW_BLOCK_SIZE
        return _BLOCK_CHARACTERS if bulk_reader.is_numeric else text_block_size

    blocks = reader.iter_blocks(get_block_size)
    required_blocks = takewhile(lambda _: not context.has_enough_rows(builder.row_count), blocks)
    if line_filter or splitter.separator == ALIGNED:  # which pandas can't read
        results: Iterator[BlockResult] = (BlockResult(block, 0, is_last_read=True) for block in required_blocks)
    else:
        results = bulk_reader.read_blocks(required_blocks)
    for block, line_count, is_last_read in results:
        reader.line_number += line_count
        unparsed_lines = [] if line_count else io.StringIO(block.decode(), newline=None).readlines()
        rows = reader.split_lines(unparsed_lines, read_ahead=is_last_read)
        while batch := list(islice(rows, _FALLBACK_BATCH_CELLS // builder.width + 1)):
            builder.add_rows(batch)
            yield build_percent_step(offset, size)
        offset += len(block)
        yield build_percent_step(offset, size)
    yield from builder.iter_finish_steps()


def _read_head_lines(stream: TextIO, context: ReadContext) -> list[str]:
    skipped = max(context.options.header_row or 0, context.options.first_row or 0)
    lines: list[str] = []
    line_count = character_count = 0
    while line := _read_line(stream, context):
        lines.append(line if lines else line.removeprefix("\ufeff"))
        if len(lines) > skipped and line.strip():
            line_count, character_count = line_count + 1, character_count + len(line)
        if line_count >= SAMPLE_ROWS or (line_count > 8 and character_count > _SAMPLE_CHARACTERS):
            break
    sample = "".join(lines).rstrip("\0")[:4096]
    if 20 * len(_CONTROL_CHARACTERS.findall(sample)) > len(sample) + 100 or sample.startswith(("%PDF", "{\\rtf")):
        raise InputError(Message(t"{context.name} is neither text nor another format that nnsel reads."))
    if _JSON.match(sample):
        raise InputError(Message(t"{context.name} is JSON: save its table as CSV or xlsx."))
    if re.match(r"\s*(<[?!]|<(html|table)\b)", sample, re.IGNORECASE):
        raise InputError(Message(t"{context.name} is HTML or XML: save its table as CSV or xlsx."))
    return lines


def _read_line[AnyStr: (bytes, str)](stream: IO[AnyStr], context: ReadContext) -> AnyStr:
    line = stream.readline(_MAX_LINE_LENGTH)
    if len(line) == _MAX_LINE_LENGTH:
        raise InputError(Message(t"{context.name} has a line of over {_MAX_LINE_LENGTH} characters."))
    return line


class _LineReader:
    """Reads a text stream by blocks or by rows, and tracks the line number."""

    def __init__(
        self, stream: TextIO, splitter: RowSplitter, line_filter: Callable[[str], str], context: ReadContext
    ) -> None:
        self._stream, self._splitter, self._context = stream, splitter, context
        self._line_filter = line_filter
        self.line_number = 1  # of the next line to be split

    def iter_blocks(self, get_size: Callable[[], int]) -> Iterator[bytes]:
        """Yield blocks of about `get_size()` bytes of whole lines, in UTF-8 for pandas."""
        stream = self._stream
        is_utf8 = stream.encoding == "utf-8" and stream.newlines in ("\n", "\r\n")
        while True:
            size = get_size()
            if is_utf8:
                stream.seek(stream.tell())  # discards the text layer's read-ahead buffer
                start = stream.buffer.tell()
                stream.buffer.seek(start + size)  # find the line's end first, to avoid concatenating
                length = size + len(_read_line(stream.buffer, self._context))
                stream.buffer.seek(start)
                block = stream.buffer.read(length)
            else:
                block = (stream.read(size) + _read_line(stream, self._context)).encode()
            if not block:
                return
            yield block

    def split_lines(self, lines: list[str], read_ahead: bool = True) -> Iterator[SourceRow]:
        """Split `lines` into rows. If `read_ahead`, read on from the stream to complete a quoted line break."""
        end = self.line_number + len(lines)
        extra_lines = iter(lambda: _read_line(self._stream, self._context), "") if read_ahead else ()
        for row in self._splitter.iter_rows(map(self._consume_line, chain(lines, extra_lines)), self.line_number):
            yield row
            if self.line_number >= end:
                return

    def _consume_line(self, line: str) -> str:
        self.line_number += 1
        return self._line_filter(line)


def _check_line_count(stream: TextIO, size: int, width: int, context: ReadContext) -> Iterator[Step[Any]]:
    """Check the cell limit by counting lines, which is much faster than parsing them."""
    position, line_count, offset = stream.tell(), 0, 0
    while context.max_rows is None and (block := stream.read(2 * _BLOCK_CHARACTERS)):
        line_count, offset = line_count + block.count("\n"), offset + len(block)
        context.check_size(line_count * width)
        yield build_percent_step(offset, size, Message("Counting rows"))
    stream.seek(position)
