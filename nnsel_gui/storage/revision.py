"""Identifies the contents of a project file, to detect changes made since it was read."""

import hashlib
import os
import zipfile
from enum import Enum, auto
from pathlib import Path

_UNREADABLE = "unreadable"


class Conflict(Enum):
    """Why replacing a project file needs confirmation."""

    CHANGED = auto()
    UNKNOWN_BASE = auto()  # recovery copies written by nnsel 1.0 record no revision


def read_revision(path: Path) -> str | None:
    """Return a digest of the zip's member checksums, or None if `path` does not exist.

    Only the zip's directory is read. Unlike a modification time, the digest survives copying and
    file synchronization, and does not depend on the file system's clock resolution.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            members = [(m.filename, m.CRC, m.file_size) for m in archive.infolist()]
    except OSError, ValueError, RuntimeError, zipfile.BadZipFile:
        return _UNREADABLE if os.path.exists(path) else None
    return hashlib.sha256(ascii(sorted(members)).encode()).hexdigest()


def detect_conflict(path: Path, base_revision: str | None) -> Conflict | None:
    """Compare the file at `path` with `base_revision`, from which the open study derives."""
    if read_revision(path) in (None, base_revision):
        return None
    return Conflict.CHANGED if base_revision else Conflict.UNKNOWN_BASE
