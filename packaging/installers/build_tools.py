"""The build tools from PyPI, which are installed in their own virtual environment."""

from pathlib import Path

from installers.commands import run_command
from installers.files import recreate_directory
from installers.project import (
    BUILD_DIRECTORY,
    ICON_PATH,
    PACKAGING_DIRECTORY,
    PROJECT,
    PROJECT_ROOT,
)
from installers.virtual_environment import get_executable, install_environment

TOOLS_VENV_DIRECTORY = BUILD_DIRECTORY / "tools"


def get_tool(name: str) -> Path:
    """Return the path of the executable `name`, installing the tools if necessary."""
    requirements = PROJECT["optional-dependencies"]["installers"]
    install_environment(TOOLS_VENV_DIRECTORY, "--quiet", *requirements)
    return get_executable(TOOLS_VENV_DIRECTORY, name)


def build_wheel(output_directory: Path) -> Path:
    # uv builds the wheel from an sdist, which excludes stale files in the checkout's build/.
    options = [
        "--quiet",
        "--python",
        get_tool("python"),
        "-o",
        recreate_directory(output_directory),
    ]
    run_command(get_tool("uv"), "build", *options, PROJECT_ROOT)
    return next(output_directory.glob("*.whl"))


def render_icons(output_directory: Path) -> Path:
    """Write nnsel.ico, nnsel.icns and nnsel.png into `output_directory`, and return it."""
    script = PACKAGING_DIRECTORY / "render_icons.py"
    run_command(get_tool("python"), script, ICON_PATH, recreate_directory(output_directory))
    return output_directory
