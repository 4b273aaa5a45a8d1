"""File system operations shared by the builds and checks."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from installers.project import DIST_DIRECTORY


def recreate_directory(directory: Path) -> Path:
    """Replace `directory` with an empty one, and return it."""
    if directory.exists():
        shutil.rmtree(directory)
    directory.mkdir(parents=True)
    return directory


def copy_file(source: Path, destination: Path) -> None:
    """Copy contents and permissions, following symbolic links and creating parent directories."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, destination)


def find_files_by_magic(directory: Path, *magic_numbers: bytes) -> Iterator[Path]:
    """Yield the regular files under `directory` that start with one of the 4-byte numbers."""
    for path in sorted(directory.rglob("*")):
        if path.is_file(follow_symlinks=False):
            with path.open("rb") as file:
                magic_number = file.read(4)
            if magic_number in magic_numbers:
                yield path


def find_installer(system: str, suffix: str) -> Path:
    """Return the most recently built installer in dist/ for `system` with the given suffix."""
    installers = list(DIST_DIRECTORY.glob(f"nnsel-*-{system}-*{suffix}"))
    if not installers:
        sys.exit(f"dist/ has no {suffix} installer. Run `packaging/build.py {system}` first.")
    return max(installers, key=lambda path: path.stat().st_mtime)
