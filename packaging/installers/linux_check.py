"""Checking the .run and the .deb in a minimal chroot that has no Python and no network."""

import hashlib
import platform
import shutil
from pathlib import Path

from installers.commands import Argument, capture_stdout, get_sudo_prefix, log_step, run_command
from installers.display import start_virtual_display
from installers.files import find_installer
from installers.linux import DEB_DEPENDENCIES
from installers.project import BUILD_DIRECTORY
from installers.runtime import INTERPRETER_PATHS
from installers.smoke_test import (
    NON_ASCII_USER_NAME,
    assert_condition,
    check_application,
    check_licences,
    check_runtime,
)
from installers.system_packages import install_apt_packages

CHROOT_DIRECTORY = BUILD_DIRECTORY / "chroot"
HOME_IN_CHROOT = f"/home/{NON_ASCII_USER_NAME}"
HOME_ON_HOST = CHROOT_DIRECTORY / HOME_IN_CHROOT.lstrip("/")
LOGIN_NAME = "zofie"
# The mounts belong to a namespace that ends with the command, so they need no clean-up.
MOUNT_SCRIPT = 'mount -t proc proc "$0/proc" && mount --bind /tmp/.X11-unix "$0/tmp/.X11-unix" && exec "$@"'


def create_chroot() -> None:
    """Create a minimal system of the host's release with nnsel's dependencies and one user."""
    sudo = get_sudo_prefix()
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    packages = ",".join([*DEB_DEPENDENCIES, "xz-utils"])
    packages_digest = hashlib.sha256(packages.encode()).hexdigest()[:8]
    cached_system = BUILD_DIRECTORY / f"{release}-{packages_digest}"
    run_command(*sudo, "rm", "-rf", "--one-file-system", CHROOT_DIRECTORY)
    if not cached_system.exists():
        log_step(f"Bootstrapping a minimal {release}")
        options = ["--variant=minbase", "--components=main", f"--include={packages}"]
        capture_stdout(*sudo, "debootstrap", *options, release, CHROOT_DIRECTORY)
        run_command(*sudo, "mv", CHROOT_DIRECTORY, cached_system)
    run_command(*sudo, "cp", "-a", cached_system, CHROOT_DIRECTORY)
    run_command(*sudo, "mkdir", CHROOT_DIRECTORY / "tmp/.X11-unix")
    useradd = ["useradd", "--create-home", "--home-dir", HOME_IN_CHROOT, LOGIN_NAME]
    run_command(*sudo, "chroot", CHROOT_DIRECTORY, *useradd)
    run_command(*sudo, "chmod", "777", HOME_ON_HOST)  # the host's user also writes files there


def get_chroot_prefix(display: str, login_name: str) -> list[Argument]:
    """Return the arguments that run a command in the chroot as `login_name`, without a network."""
    unshare = ["unshare", "--mount", "--net", "sh", "-c", MOUNT_SCRIPT, CHROOT_DIRECTORY]
    chroot = ["chroot", f"--userspec={login_name}:{login_name}", CHROOT_DIRECTORY]
    variables = ["LANG=C.UTF-8", "PATH=/usr/bin:/bin:/usr/sbin:/sbin", f"DISPLAY={display}"]
    variables.append(f"HOME={'/root' if login_name == 'root' else HOME_IN_CHROOT}")
    return [*get_sudo_prefix(), *unshare, *chroot, "env", "-i", "-C", HOME_IN_CHROOT, *variables]


def check_run_installer(installer: Path, user_prefix: list[Argument]) -> None:
    shutil.copy(installer, HOME_ON_HOST)
    local_directory = HOME_ON_HOST / ".local"
    project_path, stale_path = ".local/lib/nnsel/mine.nnsel", ".local/lib/nnsel/runtime/stale"
    run_command(*user_prefix, "sh", installer.name)
    run_command(*user_prefix, "touch", project_path, stale_path)
    run_command(*user_prefix, "sh", installer.name)
    assert_condition(not (HOME_ON_HOST / stale_path).exists(), "an upgrade removes the old files")
    desktop_entry = (local_directory / "share/applications/nnsel.desktop").read_text("utf-8")
    expected_line = f'Exec="{HOME_IN_CHROOT}/.local/bin/nnsel" %f'
    assert_condition(expected_line in desktop_entry, "the desktop entry has the launcher's path")
    mime_path = local_directory / "share/mime/packages/nnsel.xml"
    assert_condition(mime_path.exists(), "the .nnsel MIME type is installed")
    check_application([*user_prefix, ".local/bin/nnsel"], "linux-run", HOME_ON_HOST)
    run_command(*user_prefix, ".local/lib/nnsel/uninstall")
    filters = ["-not", "-type", "d", "-not", "-path", "*/share/nnsel/*"]
    remaining_files = capture_stdout(*user_prefix, "find", ".local", *filters)
    assert_condition(remaining_files == project_path, "uninstalling keeps only the user's project")


def check_deb(package: Path, user_prefix: list[Argument], root_prefix: list[Argument]) -> None:
    shutil.copy(package, HOME_ON_HOST)
    run_command(*root_prefix, "dpkg", "--install", package.name)
    check_licences(CHROOT_DIRECTORY / "usr/lib/nnsel/licences")
    interpreter = f"/usr/lib/nnsel/runtime/{INTERPRETER_PATHS['linux']}"
    check_runtime([*user_prefix, interpreter], HOME_ON_HOST)
    check_application([*user_prefix, "nnsel"], "linux-deb", HOME_ON_HOST)
    run_command(*root_prefix, "dpkg", "--purge", "nnsel")
    remaining_paths = list((CHROOT_DIRECTORY / "usr").rglob("*nnsel*"))
    assert_condition(not remaining_paths, "purging the package removes all its files")


def check_installers() -> None:
    run_path, deb_path = find_installer("linux", ".run"), find_installer("linux", ".deb")
    install_apt_packages(["debootstrap", "xvfb"])
    BUILD_DIRECTORY.mkdir(parents=True, exist_ok=True)
    create_chroot()
    assert_condition(not list(CHROOT_DIRECTORY.glob("usr/bin/python*")), "the chroot has no Python")
    with start_virtual_display() as display:
        user_prefix = get_chroot_prefix(display, LOGIN_NAME)
        check_run_installer(run_path, user_prefix)
        check_deb(deb_path, user_prefix, get_chroot_prefix(display, "root"))
