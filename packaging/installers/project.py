"""The project's paths and configuration files."""

import tomllib
from pathlib import Path

PACKAGING_DIRECTORY = Path(__file__).resolve().parents[1]
PROJECT_ROOT = PACKAGING_DIRECTORY.parent
DIST_DIRECTORY = PROJECT_ROOT / "dist"
LOCK_PATH = PROJECT_ROOT / "requirements.lock"
PYPROJECT_PATH = PROJECT_ROOT / "pyproject.toml"
ICON_PATH = PROJECT_ROOT / "resources" / "icons" / "nnsel.svg"
# Outside the checkout, because it contains a Debian chroot and a Wine prefix that links to "/".
BUILD_DIRECTORY = Path.home() / ".cache" / "nnsel-build"

BUNDLE = tomllib.loads((PACKAGING_DIRECTORY / "bundle.toml").read_text("utf-8"))
PYPROJECT = tomllib.loads(PYPROJECT_PATH.read_text("utf-8"))
PROJECT = PYPROJECT["project"]
