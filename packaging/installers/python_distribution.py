"""Fetching a relocatable Python distribution for a target, from conda-forge or through uv."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from installers.build_tools import get_tool
from installers.commands import CommandError, log_step, run_command
from installers.conda_forge import create_conda_prefix, find_conda_notices
from installers.licences import LICENCE_DIRECTORY, Notices
from installers.project import BUNDLE
from installers.targets import Target


@dataclass(frozen=True)
class PythonDistribution:
    prefix: Path
    target: Target
    version: str  # major.minor

    @property
    def is_conda(self) -> bool:
        return (self.prefix / "conda-meta").exists()

    @property
    def executable(self) -> Path:
        is_windows = self.target.system == "windows"
        return self.prefix / ("python.exe" if is_windows else f"bin/python{self.version}")

    def find_shared_libraries(self) -> list[Path]:
        patterns = BUNDLE[self.target.system]["python_libraries"]
        return [path for pattern in patterns for path in self.prefix.glob(pattern)]

    def find_notices(self) -> Notices:
        """Return the licence files of the interpreter and of the libraries bundled with it."""
        if self.is_conda:
            return find_conda_notices(self.prefix, [self.executable, *self.find_shared_libraries()])
        # On Windows, LICENSE.txt also covers bzip2, libffi and the C runtime.
        directory = "." if self.target.system == "windows" else f"lib/python{self.version}"
        return {
            f"python {self.prefix.name.split('-')[1]}": [self.prefix / directory / "LICENSE.txt"],
            "python-build-standalone": [LICENCE_DIRECTORY / "python-build-standalone.txt"],
        }


def fetch_from_conda_forge(directory: Path, target: Target, version: str) -> Path:
    build = f"*_cp{version.replace('.', '')}"  # excludes the free-threaded build
    return create_conda_prefix(directory, target, f"python={version}.*={build}")


def fetch_standalone_build(directory: Path, target: Target, version: str) -> Path:
    """Fetch the python-build-standalone release whose checksum the locked uv contains."""
    options = ["--install-dir", directory, "--no-bin", "--no-registry"]
    download_name = f"cpython-{version}-{target.standalone_platform}"
    run_command(get_tool("uv"), "python", "install", *options, download_name)
    (prefix,) = directory.glob(f"cpython-{version}.*")  # excludes the link without a patch number
    return prefix


def fetch_python(directory: Path, target: Target, versions: Sequence[str]) -> PythonDistribution:
    """Fetch the first of `versions` that any source supplies, under `directory`."""
    # conda-forge is tried first because it is also reachable through package mirrors.
    sources = {"conda-forge": fetch_from_conda_forge} if shutil.which("micromamba") else {}
    sources["python-build-standalone"] = fetch_standalone_build
    for version in versions:
        for source_name, fetch in sources.items():
            log_step(f"Fetching Python {version} for {target.system} from {source_name}")
            try:
                prefix = fetch(directory / f"{source_name}-{version}", target, version)
            except CommandError:
                log_step(f"Python {version} could not be fetched from {source_name}")
                continue
            if version != versions[0]:
                log_step(f"Warning: falling back to Python {version}; {versions[0]} is unavailable")
            return PythonDistribution(prefix, target, version)
    sys.exit(f"Python {' or '.join(versions)} for {target.system} could not be fetched from {' or '.join(sources)}.")
