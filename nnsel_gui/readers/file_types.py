"""Identifies a file's format from its first bytes, its archive members and its suffix."""

import re
import zipfile
from enum import Enum, auto
from pathlib import Path

from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import DisplayText, Message, join_sentences
from nnsel_gui.readers import archives, r_files, statistical

_HEAD_BYTES = 1024
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class FileType(Enum):
    TEXT = auto()
    WORKBOOK = auto()
    STATISTICAL = auto()
    R = auto()
    GRETL = auto()
    COMPRESSED = auto()
    ZIP = auto()


_EXPORT = Message("Export its table as CSV or xlsx from the program that wrote it.")
_USE_PANDAS = Message("Save its table as CSV, or load it with pandas and pass the DataFrame to nnsel.compare.")
_UNPACK = Message("Unpack it first.")
# Each unsupported format's name, its suffixes, a pattern of its first bytes, and what to do.
_UNSUPPORTED_FORMATS: tuple[tuple[str, tuple[str, ...], bytes, Message], ...] = (
    ("JASP", (".jasp",), b"", Message("In JASP, choose Export Data and save the table as CSV.")),
    ("jamovi", (".omv", ".omt"), b"", Message("In jamovi, choose Export and save the table as CSV.")),
    ("Parquet", (".parquet", ".pq"), rb"PAR1\x15", _USE_PANDAS),
    ("Feather (Arrow)", (".feather", ".arrow", ".arrows"), rb"ARROW1\0|FEA1\0", _USE_PANDAS),
    ("JSON", (".json", ".jsonl", ".ndjson", ".geojson"), b"", _USE_PANDAS),
    (
        "dBase",
        (".dbf",),
        rb"[\x03-\x05\x30-\x32\x83\x8b\xf5].[\x01-\x0c][\x01-\x1f].{8}\0\0",
        Message("Open it in a spreadsheet program and save it as CSV or xlsx."),
    ),
    ("gdtb", (".gdtb",), rb"gretl-purebin", Message("In gretl, save the data as gdt.")),
    ("SAS CPORT", (".cpt", ".stc"), rb"\*\*COMPRESSED\*\*", Message("In SAS, save the table as sas7bdat.")),
    ("SQLite", (".sqlite",), rb"SQLite format 3\0", _EXPORT),
    ("HDF5", (".h5", ".hdf5"), rb"\x89HDF", _EXPORT),
    ("MATLAB", (".mat",), rb"MATLAB \d\.\d MAT-file", _EXPORT),
    ("Access", (".mdb", ".accdb"), b"", _EXPORT),
    ("EViews", (".wf1", ".wf2"), b"", _EXPORT),
    ("Minitab", (".mtw", ".mpj", ".mwx", ".mpx"), b"", _EXPORT),
    ("JMP", (".jmp",), b"", _EXPORT),
    ("Apple Numbers", (".numbers",), b"", _EXPORT),
    ("Word", (".doc", ".docx"), b"", Message("Copy its table, and choose Paste data.")),
    ("tar", (".tar",), rb".{257}ustar[\0 ]", _UNPACK),
    ("7z", (".7z",), rb"7z\xbc\xaf", _UNPACK),
    ("RAR", (".rar",), rb"Rar!\x1a", _UNPACK),
)
# Members that identify a zip-based format under any suffix, in order of precedence.
_SUFFIX_BY_MEMBER = {
    "analyses.json": ".jasp",
    "xdata.json": ".omv",
    "word/document.xml": ".docx",
    "[Content_Types].xml": ".xlsx",
    "content.xml": ".ods",
}


def identify_file(path: Path, name: DisplayText) -> FileType:
    """Raise InputError, which calls the file `name`, if it is empty, encrypted or in an unsupported format."""
    if path.exists() and not path.is_file():
        raise InputError(Message(t"{path} is not a file."))
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head:
        raise InputError(Message(t"{name} is empty."))
    if archives.find_compression(head):
        return FileType.COMPRESSED
    if head[8:17] == b"ENCRYPTED":  # SPSS
        raise archives.build_password_error(name)
    suffix, is_zip = path.suffix.lower(), head.startswith((b"PK\3\4", b"PK\5\6"))
    if is_zip and suffix not in (".jasp", ".omv"):
        suffix = _infer_zip_suffix(path) or suffix
    is_binary = is_zip or b"\0" in head
    for format_name, suffixes, pattern, advice in _UNSUPPORTED_FORMATS:
        has_suffix = suffix in suffixes and (is_binary or format_name == "JSON")
        if has_suffix or (pattern and re.match(pattern, head, re.DOTALL)):
            cause = Message(t"{name} is in {format_name} format, which nnsel can't read.")
            raise InputError(join_sentences(cause, advice))
    if is_zip:
        return FileType.WORKBOOK if suffix in WORKBOOK_SUFFIXES else FileType.ZIP
    if head.startswith(_OLE_SIGNATURE):
        return FileType.WORKBOOK
    if re.match(rb"RD[XAB][23]\n|X\n\0\0\0", head):
        return FileType.R
    if statistical.find_format(head, suffix):
        return FileType.STATISTICAL
    if suffix in r_files.SUFFIXES:
        return FileType.R
    return FileType.GRETL if suffix == ".gdt" or b"<gretldata" in head else FileType.TEXT


def _infer_zip_suffix(path: Path) -> str | None:
    try:
        with zipfile.ZipFile(path) as archive:
            members = set(archive.namelist())
    except zipfile.BadZipFile, ValueError, NotImplementedError:
        return None  # the reader reports the cause
    return next((suffix for member, suffix in _SUFFIX_BY_MEMBER.items() if member in members), None)
