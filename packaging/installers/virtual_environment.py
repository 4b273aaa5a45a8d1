"""Creating and updating virtual environments with the locked package versions."""

import importlib.util
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

from installers.commands import log_step, run_command
from installers.project import LOCK_PATH, PYPROJECT_PATH
from installers.system_packages import install_apt_packages

RUNNING_VERSION = "{}.{}".format(*sys.version_info)


def get_executable(venv_directory: Path, name: str) -> Path:
    return venv_directory / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")


def is_compatible(venv_directory: Path) -> bool:
    """Return whether the environment was created by, and still starts, this minor version."""
    python = get_executable(venv_directory, "python")
    try:
        configuration = (venv_directory / "pyvenv.cfg").read_text("utf-8")
        process = subprocess.run([python, "--version"], capture_output=True, text=True)
    except OSError:
        return False
    version = rf"{re.escape(RUNNING_VERSION)}\b"
    return bool(
        re.search(rf"^version(_info)? *= *{version}", configuration, re.MULTILINE)
        and re.match(f"Python {version}", process.stdout)
    )


def create_environment(venv_directory: Path, clear: bool) -> None:
    """Create an environment with pip. `clear` first deletes an existing one's contents."""
    if not importlib.util.find_spec("ensurepip"):  # Debian packages it separately
        install_apt_packages([f"python{RUNNING_VERSION}-venv"])
    log_step(f"{'Recreating' if clear else 'Creating'} {venv_directory} (Python {RUNNING_VERSION})")
    venv.create(venv_directory, clear=clear, with_pip=True, symlinks=os.name != "nt")


def install_environment(venv_directory: Path, *pip_arguments: str) -> None:
    """Run `pip install` with the lock's constraints, unless the environment is up to date."""
    stamp_path = venv_directory / "installed.txt"
    stamp = stamp_path.read_text("utf-8") if stamp_path.exists() else ""
    inputs = [LOCK_PATH.read_text("utf-8"), PYPROJECT_PATH.read_text("utf-8"), *pip_arguments]
    expected_stamp = "\n".join([str(venv_directory), *inputs])
    python = get_executable(venv_directory, "python")
    # The scripts in an environment contain its absolute path, so a moved one is unusable.
    was_moved = stamp and str(venv_directory) not in stamp.splitlines()
    if was_moved or not is_compatible(venv_directory):
        create_environment(venv_directory, clear=(venv_directory / "pyvenv.cfg").exists())
    elif stamp == expected_stamp:
        return
    elif not get_executable(venv_directory, "pip3").exists():
        create_environment(venv_directory, clear=False)
    log_step(f"Installing Python packages into {venv_directory}")
    pip = [python, "-m", "pip", "--disable-pip-version-check"]
    run_command(*pip, "install", "--constraint", LOCK_PATH, *pip_arguments)
    stamp_path.write_text(expected_stamp, "utf-8")
