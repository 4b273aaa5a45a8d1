"""Installing Linux distribution packages."""

import ctypes
import shutil
import subprocess
import sys
from collections.abc import Iterable

from installers.commands import get_sudo_prefix, log_step, run_command
from installers.project import BUNDLE


def is_package_installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}\n", package]
    return "installed" in subprocess.run(query, capture_output=True, text=True).stdout.split()


def install_apt_packages(packages: Iterable[str]) -> None:
    """Install the Debian `packages` that are not installed yet."""
    if not shutil.which("apt-get"):
        sys.exit(f"Debian or Ubuntu is required, for these packages: {' '.join(packages)}")
    if missing := [package for package in packages if not is_package_installed(package)]:
        names = " ".join(missing)
        log_step(f"Installing system packages as root (sudo may ask for a password): {names}")
        apt = [*get_sudo_prefix(), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        subprocess.run([*apt, "update"])  # one unreachable source must not abort the installation
        run_command(*apt, "install", "--yes", "--no-install-recommends", *missing)


def can_load_library(soname: str) -> bool:
    try:
        ctypes.CDLL(soname)
    except OSError:
        return False
    return True


def install_qt_libraries() -> None:
    """Install the shared libraries that PySide6's Linux wheels link and do not contain."""
    linux = BUNDLE["linux"]
    packages = linux["system_libraries"] | linux["bundled_libraries"]
    missing = [soname for soname in packages if not can_load_library(soname)]
    if not missing:
        return
    if shutil.which("apt-get"):
        install_apt_packages([*(packages[soname] for soname in missing), linux["font_package"]])
    elif package_manager := shutil.which("dnf") or shutil.which("zypper"):
        log_step(f"Installing system libraries as root: {' '.join(missing)}")
        capabilities = [f"{soname}()(64bit)" for soname in missing]
        run_command(*get_sudo_prefix(), package_manager, "install", "-y", *capabilities)
    else:
        sys.exit(f"Install the packages that provide these libraries first: {' '.join(missing)}")
