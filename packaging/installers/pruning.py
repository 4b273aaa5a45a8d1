"""Deleting the files that bundle.toml excludes from the standard library and the wheels."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from installers.project import BUNDLE

# Captures the name in Qt6Core.dll, QtCore.abi3.so, libQt6Core.so.6 and QtCore.framework.
QT_LIBRARY_PATTERN = re.compile(r"(?:Qt/lib/)?(?:lib)?Qt6?(\w+)\.(?:dll|pyd|abi3|so|framework)")
QT_PLUGIN_PATTERN = re.compile(r"(?:Qt/)?plugins/[\w-]+/(?:lib)?([\w-]+)\.")
QT_TRANSLATION_PATTERN = re.compile(r"(?:Qt/)?translations/qtbase_([a-z]+)\w*\.qm")
BABEL_LOCALE_PATTERN = re.compile(r"babel/locale-data/([a-z]+)\w*\.dat")


def matches_any(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def is_development_file(path: PurePosixPath) -> bool:
    rules = BUNDLE["common"]
    is_in_excluded_directory = not set(path.parts[:-1]).isdisjoint(rules["excluded_directories"])
    return is_in_excluded_directory or matches_any(path.name, rules["excluded_files"])


def is_bundled_stdlib_file(path: PurePosixPath) -> bool:
    """Return whether to keep `path`, which is relative to Lib, DLLs or lib/pythonX.Y."""
    top_level_name = path.as_posix().removeprefix("lib-dynload/").split("/")[0].split(".")[0]
    excluded_names = BUNDLE["standard_library"]["excluded_names"]
    return not (is_development_file(path) or matches_any(top_level_name, excluded_names))


def is_bundled_qt_file(path: str) -> bool:
    """Return whether to keep `path`, which is relative to the PySide6 package."""
    if match := QT_LIBRARY_PATTERN.match(path):
        return match[1] in BUNDLE["qt"]["libraries"]
    if match := QT_PLUGIN_PATTERN.match(path):
        return match[1] in BUNDLE["qt"]["plugins"]
    if match := QT_TRANSLATION_PATTERN.fullmatch(path):
        return match[1] in BUNDLE["babel"]["languages"]
    return matches_any(path, BUNDLE["qt"]["other_files"])


def is_bundled_wheel_file(path: PurePosixPath) -> bool:
    """Return whether to keep `path`, which is relative to site-packages."""
    if matches_any(path.as_posix(), BUNDLE["wheels"]["excluded_paths"]):
        return False
    if path.parts[0].endswith(".dist-info"):
        return True
    if is_development_file(path):
        return False
    if path.parts[0] == "PySide6":
        return is_bundled_qt_file(path.relative_to("PySide6").as_posix())
    if match := BABEL_LOCALE_PATTERN.fullmatch(path.as_posix()):
        return match[1] in BUNDLE["babel"]["languages"]
    return True


def prune_directory(directory: Path, is_bundled: Callable[[PurePosixPath], bool]) -> None:
    """Delete the files for which `is_bundled` is false, and then the empty directories."""
    for path in sorted(directory.rglob("*"), reverse=True):  # children sort before their parent
        if path.is_dir(follow_symlinks=False):
            if not any(path.iterdir()):
                path.rmdir()
        elif not is_bundled(PurePosixPath(path.relative_to(directory).as_posix())):
            path.unlink()
