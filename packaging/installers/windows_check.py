"""Installing, upgrading, running and uninstalling the Windows build, under Wine or on Windows."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from installers import wine
from installers.commands import run_command
from installers.files import find_installer
from installers.runtime import INTERPRETER_PATHS
from installers.smoke_test import (
    NON_ASCII_USER_NAME,
    TIMEOUT_SECONDS,
    assert_condition,
    check_application,
    check_licences,
    check_runtime,
)

ASSOCIATION_KEY = r"HKCU\Software\Classes\nnsel.project\shell\open\command"
UNINSTALL_KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\nnsel"
UNINSTALL_TIMEOUT_SECONDS = 300


def wait_until_removed(path: Path) -> None:
    """Wait for the uninstaller, which returns immediately and continues in a temporary copy."""
    deadline = time.monotonic() + UNINSTALL_TIMEOUT_SECONDS
    while path.exists() and time.monotonic() < deadline:
        time.sleep(1)
    time.sleep(3)  # it deletes the registry keys last


def check_lifecycle(installer: Path, command_prefix: list[str], profile_directory: Path) -> None:
    install_directory = profile_directory / "AppData/Local/Programs/nnsel"
    runtime_directory = install_directory / "nnsel-runtime"
    shortcut = profile_directory / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/nnsel.lnk"

    def query_registry(key: str) -> bytes:
        return subprocess.run([*command_prefix, "reg", "query", key], capture_output=True).stdout

    assert_condition(not install_directory.exists(), "this account has no nnsel to overwrite")
    run_command(*command_prefix, installer, "/S")
    assert_condition(shortcut.exists(), "the Start menu has a shortcut")
    is_associated = b'nnsel-gui.exe" "%1"' in query_registry(ASSOCIATION_KEY)
    assert_condition(is_associated, ".nnsel files are associated with nnsel")
    is_listed = b"DisplayVersion" in query_registry(UNINSTALL_KEY)
    assert_condition(is_listed, "nnsel is listed in the installed apps")
    check_licences(runtime_directory / "licences")

    project_path, stale_path = install_directory / "mine.nnsel", runtime_directory / "Lib/stale.pyc"
    project_path.touch()
    stale_path.touch()
    run_command(*command_prefix, installer, "/S")
    is_upgraded = project_path.exists() and not stale_path.exists()
    assert_condition(is_upgraded, "an upgrade replaces only nnsel's files")

    with tempfile.TemporaryDirectory() as directory:
        interpreter = runtime_directory / INTERPRETER_PATHS["windows"]
        check_runtime([*command_prefix, interpreter], Path(directory))
        nnsel_command = [*command_prefix, install_directory / "nnsel.exe"]
        check_application(nnsel_command, "windows", Path(directory))
    # `start` gives the process no standard streams, like the Start menu.
    screenshot_path = install_directory / "window.png"
    command = [*command_prefix, "cmd", "/c", "start", "/wait", "nnsel-gui.exe", "self-test"]
    command += ["--screenshot", screenshot_path.name]
    run_command(*command, cwd=install_directory, timeout=TIMEOUT_SECONDS)
    assert_condition(screenshot_path.exists(), "the self-test passes without a console")
    screenshot_path.unlink()

    run_command(*command_prefix, install_directory / "uninstall.exe", "/S")
    wait_until_removed(shortcut)
    remaining_paths = list(install_directory.iterdir())
    assert_condition(remaining_paths == [project_path], "uninstalling keeps only the user's project")
    registry_values = query_registry(ASSOCIATION_KEY) + query_registry(UNINSTALL_KEY)
    is_unregistered = not shortcut.exists() and b"REG_SZ" not in registry_values
    assert_condition(is_unregistered, "uninstalling removes the shortcut and the registry keys")
    project_path.unlink()
    install_directory.rmdir()


def check_installer() -> None:
    installer = find_installer("windows", ".exe")
    if os.name == "nt":
        check_lifecycle(installer, [], Path.home())
        return
    with wine.create_wine_prefix() as drive_c:
        check_lifecycle(installer, [wine.WINE_EXECUTABLE], drive_c / "users" / NON_ASCII_USER_NAME)
