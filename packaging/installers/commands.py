"""Running subprocesses and logging progress."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

type Argument = str | Path


class CommandError(SystemExit):
    """A subprocess failed. If uncaught, it ends the script with a message and no traceback."""


def log_step(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


def run_command(*command: Argument, **options: Any) -> subprocess.CompletedProcess[str]:
    """Call `subprocess.run` with `options`, and raise CommandError on a non-zero exit code."""
    process = subprocess.run(command, encoding="utf-8", errors="replace", **options)
    if process.returncode:
        print(process.stdout or "", process.stderr or "", sep="", end="", flush=True)
        command_line = " ".join(map(str, command))
        raise CommandError(f"Command failed with exit code {process.returncode}: {command_line}")
    return process


def capture_stdout(*command: Argument, **options: Any) -> str:
    return run_command(*command, stdout=subprocess.PIPE, **options).stdout.strip()


def get_sudo_prefix() -> list[str]:
    """Return the arguments to prepend to a command that requires root."""
    if os.geteuid() == 0:
        return []
    if not shutil.which("sudo"):
        sys.exit("This step requires root, and sudo is not installed. Ask an administrator.")
    return ["sudo"]
