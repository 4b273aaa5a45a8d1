"""The container: a zip of one JSON document and the plain arrays that it names."""

import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from nnsel_gui import __version__
from nnsel_gui.core.errors import InputError, describe_os_error
from nnsel_gui.core.progress import Step
from nnsel_gui.data.edits import FORMAT_2_KEYS
from nnsel_gui.data.table import MAX_CELL_COUNT, MAX_UNCOMPRESSED_BYTES
from nnsel_gui.i18n import Message
from nnsel_gui.readers.context import check_uncompressed_size
from nnsel_gui.storage.atomic import write_atomically

type ArrayStore = dict[str, NDArray[Any]]  # by member name
FORMAT_VERSION = 2  # the newest that can be read
_FORMAT_NAME = "nnsel project"
_DOCUMENT_NAME = "project.json"
_CHUNK_BYTES = 8 << 20
# Larger members are stored uncompressed. Measurements hardly compress, and this bounds what a small file can expand to.
_MAX_DEFLATED_ARRAY_BYTES, _MAX_DEFLATED_JSON_BYTES = 64 << 10, 16 << 20
_MAX_ARRAY_COMPRESSION_RATIO = 100  # allows a project that another program has recompressed
_CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    SyntaxError,  # this and the next in an array's header
    tokenize.TokenError,
    RuntimeError,  # also encryption, and nesting that is too deep
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
)


class ProjectFileError(InputError):
    """An InputError whose message already names the file."""


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Convert any error from reading the untrusted file at `path` to a ProjectFileError."""
    try:
        yield
    except ProjectFileError:
        raise
    except OSError as error:
        cause = describe_os_error(error)
        raise ProjectFileError(Message(t"Could not open {path}: {cause}.")) from error
    except InputError as error:
        raise ProjectFileError(Message(t"{path.name} can't be opened. {error}")) from error
    except _CORRUPTION_ERRORS as error:
        raise ProjectFileError(Message(t"{path.name} is damaged, or is not an nnsel project.")) from error


def iter_write_steps(
    path: Path, content: Mapping[str, Any], arrays: ArrayStore, protected_paths: Iterable[Path] = ()
) -> Iterator[Step[Path]]:
    header = {"format": _FORMAT_NAME, "version": _select_version(content), "written_by": f"nnsel {__version__}"}
    document = json.dumps({**header, **content}, allow_nan=False).encode()
    total, done = sum(array.nbytes for array in arrays.values()), 0
    if total + len(document) + 256 * len(arrays) > MAX_UNCOMPRESSED_BYTES:
        limit = MAX_UNCOMPRESSED_BYTES >> 30
        raise InputError(Message(t"A project can hold at most {limit} GB."))
    with write_atomically(path, protected_paths) as temp_path, zipfile.ZipFile(temp_path, "w") as archive:
        archive.writestr(_create_zip_info(_DOCUMENT_NAME, len(document) <= _MAX_DEFLATED_JSON_BYTES), document)
        for name, array in arrays.items():
            array = np.asarray(array, array.dtype.newbyteorder("<"), order="C")
            with archive.open(_create_zip_info(name, array.nbytes <= _MAX_DEFLATED_ARRAY_BYTES), "w") as member:
                npy.write_array_header_1_0(member, npy.header_data_from_array_1_0(array))
                for chunk in _iter_chunks(array):
                    done += member.write(chunk)
                    yield Step(None, 100 * done // total, 100, Message("Saving"))
    yield Step(path)


def _select_version(content: Mapping[str, Any]) -> int:
    """Return the oldest format that can hold `content`, so that nnsel 1.0 opens every project that it can."""
    edits = (content.get("data") or {}).get("edits", {})
    return 2 if any(key in edits for key in FORMAT_2_KEYS) else 1


def iter_read_steps(path: Path) -> Iterator[Step[tuple[dict[str, Any], ArrayStore]]]:
    with translate_read_errors(path), zipfile.ZipFile(path) as archive:
        check_uncompressed_size(archive, path.name)
        members = archive.infolist()
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise ValueError("compress_type must be stored or deflated, whose output size is bounded")
        content = _read_document(archive, path)
        total, done = sum(member.file_size for member in members), 0
        arrays: ArrayStore = {}
        for member in (member for member in members if member.filename.endswith(".npy")):
            _check_compression_ratio(member, _MAX_ARRAY_COMPRESSION_RATIO)
            with archive.open(member) as file:
                array = arrays[member.filename] = _allocate_array(file, member.file_size)
                for chunk in _iter_chunks(array):
                    chunk[:] = file.read(len(chunk))
                    done += len(chunk)
                    yield Step(None, 100 * done // total, 100, Message("Opening"))
    yield Step((content, arrays))


def _check_compression_ratio(member: zipfile.ZipInfo, max_ratio: int) -> None:
    if member.file_size > max(_MAX_DEFLATED_JSON_BYTES, max_ratio * member.compress_size):
        name = member.filename[:40]
        raise InputError(Message(t"Its member {name} has a higher compression ratio than nnsel allows."))


def _read_document(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    member = archive.getinfo(_DOCUMENT_NAME)
    _check_compression_ratio(member, 1)
    with archive.open(member) as file:
        content = json.loads(
            file.read(member.file_size), parse_float=_parse_finite_float, parse_constant=_parse_finite_float
        )
    if content["format"] != _FORMAT_NAME or type(content["version"]) is not int or content["version"] < 1:
        raise ValueError("the format or version key is invalid")
    if (version := content["version"]) > FORMAT_VERSION:
        raise ProjectFileError(
            Message(t"{path.name} was saved by a newer nnsel, in format {version}. Update nnsel to open it.")
        )
    return content


def _parse_finite_float(text: str) -> float:
    """Reject NaN and Infinity, which the json module accepts but a project cannot store."""
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite JSON number")
    return number


def check_cell_count(count: int) -> None:
    if count > MAX_CELL_COUNT:
        raise InputError(Message(t"It has more than {MAX_CELL_COUNT} cells, which is the limit."))


def _allocate_array(file: IO[bytes], size: int) -> NDArray[Any]:
    if npy.read_magic(file) != (1, 0):
        raise ValueError("the .npy version is not 1.0")
    shape, fortran_order, dtype = npy.read_array_header_1_0(file)
    count = math.prod(shape)
    check_cell_count(count)
    if fortran_order or dtype.kind not in "fiub" or count * dtype.itemsize != size - file.tell():
        raise ValueError("the .npy order, dtype or size is unsupported")
    return np.empty(shape, dtype)


def _iter_chunks(array: NDArray[Any]) -> Iterator[memoryview]:
    buffer = array.reshape(-1).view(np.uint8).data
    return (buffer[start : start + _CHUNK_BYTES] for start in range(0, len(buffer), _CHUNK_BYTES))


def _create_zip_info(name: str, compress: bool) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)
    member.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    return member
