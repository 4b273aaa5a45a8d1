"""Unpacks a compressed file, or one table of a zip archive, within the limit on unpacked size."""

import re
import zipfile
from collections.abc import Collection, Iterator
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import IO, Any

from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import DisplayText, Message, join_sentences
from nnsel_gui.readers.cells import quote_cell
from nnsel_gui.readers.context import ReadContext, build_percent_step, check_uncompressed_size, check_unpacked_bytes
from nnsel_gui.readers.options import AmbiguousInputError
from nnsel_gui.readers.statistical import list_catalogue_paths

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
UNPACKING = Message("Unpacking")
# By the name of its module in the standard library's `compression` package.
_COMPRESSION_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9]1AY&SY",
    "lzma": rb"\xfd7zXZ\0",
    "zstd": rb"\x28\xb5\x2f\xfd",
}
_BLOCK_BYTES = 2 << 20
_HIDDEN_MEMBER = re.compile(r"(^|/)(__MACOSX/|\._|\.DS_Store|~\$)")
_DOCUMENTATION = re.compile(r"read_?me|licen[cs]e|codebook", re.IGNORECASE)
_ENCRYPTED_FLAG = 1


def find_compression(head: bytes) -> str | None:
    return next((name for name, pattern in _COMPRESSION_SIGNATURES.items() if re.match(pattern, head)), None)


def build_password_error(name: DisplayText) -> InputError:
    advice = Message("Save a copy without the password, and open that.")
    return InputError(join_sentences(Message(t"{name} is protected by a password."), advice))


def iter_decompress_steps(path: Path, output_directory: Path, context: ReadContext) -> Iterator[Step[Path]]:
    """The result is the path of the decompressed file. R and gretl compress files without adding a suffix."""
    output_path = output_directory / (path.stem if path.suffix.lower() in COMPRESSION_SUFFIXES else path.name)
    size = path.stat().st_size
    with path.open("rb") as file, output_path.open("wb") as output:
        compression = find_compression(file.peek(10)) or "gzip"
        with context.wrap_parser_errors(compression), import_module(f"compression.{compression}").open(file) as content:
            for _ in _copy_blocks(content, output, context):
                yield build_percent_step(file.tell(), size, UNPACKING)
    yield build_percent_step(1, 1, UNPACKING).with_result(output_path)


def iter_extract_steps(
    path: Path, output_directory: Path, data_suffixes: Collection[str], context: ReadContext
) -> Iterator[Step[Path]]:
    """Extract the table of the zip archive at `path`. The result is the path of the extracted file."""
    with context.wrap_parser_errors("zip"), zipfile.ZipFile(path) as archive:
        check_uncompressed_size(archive, context.name)
        members = {m.filename: m for m in archive.infolist() if not (m.is_dir() or _HIDDEN_MEMBER.search(m.filename))}
        selected = _choose_member(list(members), data_suffixes, context)
        # Only a sanitised base name is used, so no member is written outside `output_directory`.
        output_path = output_directory / ("_" + re.sub(r"[^\w.-]", "_", PurePosixPath(selected).name)[-50:])
        catalogues = zip(list_catalogue_paths(Path(selected)), list_catalogue_paths(output_path), strict=True)
        targets = {selected: output_path} | {source.as_posix(): target for source, target in catalogues}
        for name in targets.keys() & members:
            if members[name].flag_bits & _ENCRYPTED_FLAG:
                raise build_password_error(context.name)
            with archive.open(name) as content, targets[name].open("wb") as output:
                for _ in _copy_blocks(content, output, context):
                    yield build_percent_step(content.tell(), members[name].file_size, UNPACKING)
    yield build_percent_step(1, 1, UNPACKING).with_result(output_path)


def _choose_member(names: list[str], data_suffixes: Collection[str], context: ReadContext) -> str:
    if not names:
        raise InputError(Message(t"{context.name} holds no table."))
    tables = [name for name in names if name.lower().endswith(tuple(data_suffixes))] or names
    tables = [name for name in tables if not _DOCUMENTATION.search(PurePosixPath(name).name)] or tables
    selected, choices = context.options.member, map(quote_cell, tables)
    context.members, context.detected["member"] = tuple(tables), tables[0]
    if selected is None and len(tables) > 1:
        raise AmbiguousInputError(Message(t"{context.name} holds several tables: {choices}. Choose one."), "member")
    if selected is not None and selected not in names:
        member = quote_cell(selected)
        raise AmbiguousInputError(Message(t"{context.name} has no {member}, only {choices}."), "member")
    return selected or tables[0]


def _copy_blocks(source: IO[bytes], output: IO[bytes], context: ReadContext) -> Iterator[Any]:
    while block := source.read(_BLOCK_BYTES):
        context.unpacked_bytes += len(block)
        check_unpacked_bytes(context.unpacked_bytes, context.name)
        yield output.write(block)
