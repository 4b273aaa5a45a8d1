"""The tests that every installed copy of nnsel must pass."""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from installers.commands import Argument, capture_stdout, log_step
from installers.project import BUNDLE, DIST_DIRECTORY, PACKAGING_DIRECTORY

SCREENSHOT_DIRECTORY = DIST_DIRECTORY / "screenshots"
NON_ASCII_USER_NAME = "Žofie 王"
TIMEOUT_SECONDS = 1800
ROW_COUNT = 42


def assert_condition(condition: object, description: str) -> None:
    if not condition:
        sys.exit(f"Check failed: {description}")
    log_step(f"Checked: {description}")


def run_installed_command(command: Sequence[Argument], directory: Path, **options: Any) -> str:
    """Run `command` in `directory`, and return its stdout."""
    # All three streams are pipes, because Python under Wine cannot use a redirected Unix file.
    options |= {
        "cwd": directory,
        "timeout": TIMEOUT_SECONDS,
        "input": "",
        "stderr": subprocess.PIPE,
    }
    return capture_stdout(*command, **options)


def check_application(nnsel_command: Sequence[Argument], screenshot_name: str, directory: Path, **options: Any) -> None:
    """Run the self-test, then open data, compare models and write a report in `directory`."""

    def run_nnsel(*arguments: str) -> str:
        return run_installed_command([*nnsel_command, *arguments], directory, **options)

    print(run_nnsel("self-test", "--screenshot", "window.png"), flush=True)
    SCREENSHOT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    screenshot_path = SCREENSHOT_DIRECTORY / f"{screenshot_name}.png"
    shutil.copyfile(directory / "window.png", screenshot_path)
    log_step(f"Checked: the self-test passes ({screenshot_path})")

    data_path, report_path = directory / "výška 木.csv", directory / f"{screenshot_name}.pdf"
    rows = [f"{2 * index + index % 5},{index},{index * index % 11}\n" for index in range(ROW_COUNT)]
    data_path.write_text("".join(["height,age,rainfall\n", *rows]), "utf-8")
    models = ["-m", "height ~ age", "-m", "height ~ rainfall"]
    arguments = ["compare", data_path.name, *models]
    result = json.loads(run_nnsel(*arguments, "--format", "json"))
    assert_condition(result["n"] == ROW_COUNT, "`nnsel compare` reads a file and writes JSON")
    text = run_nnsel(*arguments, "--report", report_path.name)
    assert_condition("rainfall" in text, "`nnsel compare` writes text to a pipe")
    assert_condition(b"/FontFile" in report_path.read_bytes(), "the PDF report contains text")


def check_runtime(python_command: Sequence[Argument], directory: Path) -> None:
    """Run check_runtime.py with an installed copy's private Python, in `directory`."""
    script = (PACKAGING_DIRECTORY / "check_runtime.py").copy_into(directory)
    command = [*python_command, "-I", "-B", script.name, *BUNDLE["babel"]["languages"]]
    version = run_installed_command(command, directory)
    log_step(f"Checked: the private Python {version} loads its extension modules and locale data")


def check_licences(licence_directory: Path) -> None:
    expected_texts = {
        "[Pp]y[Ss]ide6*": "GNU LESSER GENERAL PUBLIC LICENSE",
        "python?calamine*": "quick-xml",
        "Python-incorporated*": "mimalloc",
    }
    for pattern, expected_text in expected_texts.items():
        notices = [path.read_text("utf-8") for path in licence_directory.glob(pattern)]
        is_present = any(expected_text in notice for notice in notices)
        assert_condition(is_present, f"the licence notices include {expected_text}")
