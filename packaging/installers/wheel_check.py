"""Checking that the wheel is complete and works outside the checkout."""

import os
import tempfile
import zipfile
from pathlib import Path

from installers.build_tools import build_wheel
from installers.commands import capture_stdout
from installers.project import PROJECT_ROOT, PYPROJECT
from installers.smoke_test import assert_condition, check_application
from installers.virtual_environment import get_executable, install_environment


def list_expected_files() -> set[str]:
    """Return the path in the wheel of each tracked file in pyproject.toml's `package-dir`."""
    expected_files = set()
    for package, directory in PYPROJECT["tool"]["setuptools"]["package-dir"].items():
        listing = capture_stdout("git", "ls-files", "-z", cwd=PROJECT_ROOT / directory)
        paths = [path for path in listing.split("\0") if path and "/.git" not in f"/{path}"]
        expected_files |= {"/".join([*filter(None, package.split(".")), path]) for path in paths}
    return expected_files


def check_wheel() -> None:
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        wheel_path = build_wheel(directory / "wheel")
        expected_files = list_expected_files()
        with zipfile.ZipFile(wheel_path) as wheel:
            missing = sorted(expected_files - set(wheel.namelist()))
        description = f"the wheel has all {len(expected_files)} files (missing: {missing or 'none'})"
        assert_condition(not missing, description)
        os.environ.pop("PYTHONPATH", None)  # it could make the checkout shadow the wheel
        install_environment(directory / "venv", "--quiet", "--no-compile", str(wheel_path))
        nnsel = get_executable(directory / "venv", "nnsel")
        environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
        check_application([nnsel], "wheel", directory, env=environment)
