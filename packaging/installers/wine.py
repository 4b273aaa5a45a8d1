"""A Wine prefix with the Windows 10 libraries that the installed copy requires."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from installers.commands import log_step, run_command
from installers.conda_forge import create_conda_prefix
from installers.display import start_virtual_display
from installers.files import recreate_directory
from installers.project import BUILD_DIRECTORY
from installers.smoke_test import NON_ASCII_USER_NAME
from installers.system_packages import install_apt_packages
from installers.targets import WINDOWS_TARGET
from installers.windows import MINGW_PREFIX, WINDOWS_SOURCE_DIRECTORY, install_build_tools

WINE_ENVIRONMENT = {
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "ucrtbase,mscms,icuuc=n,b;wbemprox,mscoree,mshtml,winemenubuilder.exe=d",
    "LC_ALL": "C.UTF-8",
    "USER": NON_ASCII_USER_NAME,
}
# Debian's /usr/bin/wine is a script that warns when 32-bit Wine, which is unused, is missing.
WINE_EXECUTABLE = "/usr/lib/wine/wine64"
WINESERVER_EXECUTABLE = "/usr/lib/wine/wineserver64"


def install_missing_dlls(system32: Path, work_directory: Path) -> None:
    """Add ICU, Microsoft's UCRT and two stub DLLs, which Wine 8 lacks or implements partly."""
    conda_prefix = create_conda_prefix(work_directory / "conda", WINDOWS_TARGET, "icu", "ucrt")
    (icu,) = conda_prefix.glob("Library/bin/icuuc[0-9]*.dll")
    version = icu.stem.removeprefix("icuuc")
    for library in (conda_prefix / "ucrtbase.dll", icu, icu.with_name(f"icudt{version}.dll")):
        shutil.copy(library, system32)

    # The ICU in Windows exports its functions without a version suffix.
    names = set(re.findall(rf"\0(ucnv_\w+)_{version}(?=\0)", icu.read_text("latin-1"), re.I))
    forwarders = "".join(f"{name} = {icu.stem}.{name}_{version}\n" for name in sorted(names))
    definition_path = work_directory / "icuuc.def"
    definition_path.write_text(f"EXPORTS\n{forwarders}")
    stubs_path = WINDOWS_SOURCE_DIRECTORY / "wine_stubs.c"
    sources = {"icuuc": definition_path, "mscms": stubs_path, "bcryptprimitives": stubs_path}
    for name, source in sources.items():
        run_command(f"{MINGW_PREFIX}gcc", "-shared", source, "-o", system32 / f"{name}.dll")


@contextmanager
def create_wine_prefix() -> Iterator[Path]:
    """Set os.environ to a new prefix and virtual display, and yield the prefix's drive C."""
    if not shutil.which("micromamba"):
        sys.exit("The Wine check requires micromamba, to fetch two libraries that Wine lacks.")
    install_build_tools()
    install_apt_packages(["wine", "wine64", "fonts-wine", "xvfb"])
    work_directory = recreate_directory(BUILD_DIRECTORY / "wine")
    prefix = work_directory / "prefix"
    with start_virtual_display() as display:
        os.environ |= WINE_ENVIRONMENT | {"WINEPREFIX": str(prefix), "DISPLAY": display}
        try:
            log_step("Creating a Wine prefix")
            environment = os.environ | {"HOME": str(work_directory)}
            run_command(WINE_EXECUTABLE, "winecfg", "-v", "win10", env=environment)
            run_command(WINESERVER_EXECUTABLE, "--wait")
            install_missing_dlls(prefix / "drive_c" / "windows" / "system32", work_directory)
            yield prefix / "drive_c"
        finally:
            subprocess.run([WINESERVER_EXECUTABLE, "--kill"])  # only this prefix's server
