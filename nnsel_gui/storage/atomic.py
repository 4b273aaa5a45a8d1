"""Write a file so that a crash or a full disk leaves either the old one or the new one, whole."""

import os
import shutil
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nnsel_gui.core.errors import InputError, describe_os_error
from nnsel_gui.i18n import Message

_STALE_TEMP_FILE_SECONDS = 24 * 3600
# ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION and ERROR_LOCK_VIOLATION. Windows reports the first
# when the target of a rename is open, and the others when its source is.
_WINDOWS_LOCK_ERRORS = (5, 32, 33)
_RETRY_DELAYS_SECONDS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


@contextmanager
def write_atomically(path: str | Path, protected_paths: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a temporary path to write and close, which replaces `path` if the block succeeds.

    Raises InputError on a file system error, or if `path` is the same file as one of
    `protected_paths`, which come from `source_files.list_source_paths`.
    """
    check_output_path(path, protected_paths)
    target = Path(os.path.realpath(path))  # replace a symbolic link's target, not the link
    temp_path = target.with_name(f".nnsel-{uuid.uuid4().hex[:12]}.part")
    try:
        # os.replace would ignore the target's read-only permission.
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(Message(t"Could not save {target.name}: the file is read-only."))
        temp_path.touch(exist_ok=False)
        yield temp_path
        with temp_path.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # the target may not exist, and some file systems have no permissions
            shutil.copymode(target, temp_path)
        _replace_with_retries(temp_path, target)
        _sync_and_clean_directory(target.parent)
    except OSError as error:
        cause = describe_os_error(error)
        raise InputError(Message(t"Could not save {target.name} in {target.parent}: {cause}.")) from error
    finally:
        with suppress(OSError):
            temp_path.unlink()


def check_output_path(path: str | Path, protected_paths: Iterable[Path]) -> None:
    """Raise InputError if `path` is, under any name or link, one of `protected_paths`."""
    target, name = Path(os.path.realpath(path)), Path(path).name
    for protected_path in protected_paths:
        if _is_same_file(target, protected_path):
            raise InputError(
                Message(
                    t"Could not save {name}: it would replace {protected_path}, which this analysis was read from. "
                    t"Choose another name."
                )
            )


def _is_same_file(first: Path, second: Path) -> bool:
    try:
        first_stat, second_stat = first.stat(), second.stat()
    except OSError, ValueError:  # a path stored in a project may be invalid on this system
        return False
    if first_stat.st_ino and second_stat.st_ino:
        return os.path.samestat(first_stat, second_stat)
    # Some network and cloud drives report inode 0 for every file.
    return os.path.realpath(first).casefold() == os.path.realpath(second).casefold()


def _replace_with_retries(temp_path: Path, target: Path) -> None:
    """Call os.replace, retrying while another Windows process has either file open."""
    delays = iter(_RETRY_DELAYS_SECONDS)
    while True:
        try:
            return os.replace(temp_path, target)
        except OSError as error:
            if getattr(error, "winerror", None) not in _WINDOWS_LOCK_ERRORS or target.is_dir():
                raise
            if (delay := next(delays, None)) is None:
                raise InputError(
                    Message(
                        t"Could not save {target.name}: it seems to be open in another program, such as Word, Excel, "
                        t"OneDrive or a virus scanner. Close it there and try again, or choose another name."
                    )
                ) from error
            time.sleep(delay)


def _sync_and_clean_directory(directory: Path) -> None:
    """Flush the rename to disk, and delete the temporary files that earlier crashes left."""
    with suppress(OSError):  # Windows cannot open a directory, and needs no flush
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    with suppress(OSError):
        for temp_path in directory.glob(".nnsel-????????????.part"):
            if temp_path.stat().st_mtime < time.time() - _STALE_TEMP_FILE_SECONDS:
                temp_path.unlink()
