"""Checking the app in its mounted disk image, on macOS."""

import tempfile
from pathlib import Path

from installers.commands import run_command
from installers.files import find_installer
from installers.runtime import INTERPRETER_PATHS
from installers.smoke_test import check_application, check_licences, check_runtime


def check_disk_image() -> None:
    image_path = find_installer("macos", ".dmg")
    with tempfile.TemporaryDirectory() as mount_point, tempfile.TemporaryDirectory() as directory:
        options = ["-readonly", "-nobrowse", "-mountpoint", mount_point]
        run_command("hdiutil", "attach", *options, image_path)
        try:
            contents = Path(mount_point, "nnsel.app", "Contents")
            run_command("codesign", "--verify", contents.parent)
            check_licences(contents / "Resources" / "licences")
            check_runtime([contents / INTERPRETER_PATHS["macos"]], Path(directory))
            check_application([contents / "MacOS" / "nnsel"], "macos", Path(directory))
        finally:
            run_command("hdiutil", "detach", "-force", mount_point)
