"""Assembling the runtime that every installer contains: Python, the locked wheels and nnsel."""

import os
import shutil
import sys
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from installers.build_tools import build_wheel, get_tool
from installers.commands import log_step, run_command
from installers.files import copy_file
from installers.licences import Notices, find_wheel_notices
from installers.project import BUNDLE, LOCK_PATH, PACKAGING_DIRECTORY, PROJECT, PROJECT_ROOT
from installers.pruning import is_bundled_stdlib_file, is_bundled_wheel_file, prune_directory
from installers.python_distribution import PythonDistribution, fetch_python
from installers.targets import Target, get_host_target
from installers.virtual_environment import RUNNING_VERSION

# Relative to the runtime directory. macOS locates an app's Info.plist from the path of the running
# executable, so there the runtime directory is the bundle's Contents.
INTERPRETER_PATHS = {
    "linux": "bin/nnsel-python",
    "macos": "MacOS/nnsel-python",
    "windows": "nnsel-python.exe",
}


@dataclass(frozen=True)
class Runtime:
    python: PythonDistribution
    site_packages: Path
    nnsel_version: str
    notices: Notices


def get_python_dll_name(version: str) -> str:
    return f"python{version.replace('.', '')}.dll"


def copy_python(python: PythonDistribution, runtime_directory: Path) -> Path:
    """Copy the interpreter, its libraries and the pruned standard library. Return site-packages."""
    system = python.target.system
    is_windows = system == "windows"
    stdlib_names = ["DLLs", "Lib"] if is_windows else [f"lib/python{python.version}"]
    for name in stdlib_names:
        shutil.copytree(python.prefix / name, runtime_directory / name)
        prune_directory(runtime_directory / name, is_bundled_stdlib_file)
    copy_file(python.executable, runtime_directory / INTERPRETER_PATHS[system])
    for library in python.find_shared_libraries():
        copy_file(library, runtime_directory / ("." if is_windows else "lib") / library.name)
    if not is_windows:
        # The interpreter warns at start-up if this directory is missing, even when it is empty.
        (runtime_directory / stdlib_names[0] / "lib-dynload").mkdir(exist_ok=True)
        return runtime_directory / stdlib_names[0] / "site-packages"
    # A ._pth file makes Python ignore the registry, environment variables and other installations.
    path_file = (runtime_directory / get_python_dll_name(python.version)).with_suffix("._pth")
    path_file.write_text("DLLs\nLib\nsite-packages\n", "utf-8")
    return runtime_directory / "site-packages"


def install_dependencies(python: PythonDistribution, site_packages: Path) -> None:
    options: list[str | Path] = ["--python", get_tool("python"), "--python-version", python.version]
    if wheel_platform := python.target.wheel_platform:
        options += ["--python-platform", wheel_platform]
    options += ["--only-binary", ":all:", "--constraint", LOCK_PATH.as_uri()]
    options += ["--link-mode", "copy", "--target", site_packages]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": BUNDLE["macos"]["deployment_target"]}
    command = [get_tool("uv"), "pip", "install", "--quiet", *options, *PROJECT["dependencies"]]
    run_command(*command, env=environment)


def install_nnsel(wheel_path: Path, site_packages: Path) -> None:
    """Extract the wheel, and write the module `nnsel_launcher`, which calls its entry point."""
    # Unlike an installer, extraction ignores Requires-Python, which excludes the fallback version.
    with zipfile.ZipFile(wheel_path) as wheel:
        wheel.extractall(site_packages)
    module, function = PROJECT["scripts"]["nnsel"].split(":")
    source = f"from {module} import {function}\n\nif __name__ == '__main__':\n"
    source += f"    raise SystemExit({function}())\n"
    (site_packages / "nnsel_launcher.py").write_text(source, "utf-8")


def replace_sources_with_bytecode(compiler: Path, runtime_directory: Path) -> None:
    """Compile every module with the interpreter `compiler`, and delete its source file."""
    # PySide6 and shiboken6 keep their sources, so that users can replace them under the LGPL.
    excluded_pattern = r"[\\/](PySide6|shiboken6)[\\/]"
    options = ["-q", "-b", "-j", "0", "-s", runtime_directory, "-x", excluded_pattern]
    run_command(compiler, "-I", "-W", "ignore", "-m", "compileall", *options, runtime_directory)
    for bytecode_path in list(runtime_directory.rglob("*.pyc")):
        bytecode_path.with_suffix(".py").unlink()


def get_bytecode_compiler(version: str, work_directory: Path) -> Path:
    """Return an interpreter for the build machine that writes the bytecode of Python `version`."""
    if version == RUNNING_VERSION:
        return Path(sys.executable)
    return fetch_python(work_directory / "compiler", get_host_target(), [version]).executable


def assemble_runtime(
    target: Target,
    runtime_directory: Path,
    work_directory: Path,
    python_versions: Sequence[str] = (BUNDLE["python"]["version"],),
) -> Runtime:
    """Fill `runtime_directory`, using the first of `python_versions` that can be fetched."""
    python = fetch_python(work_directory / "python", target, python_versions)
    site_packages = copy_python(python, runtime_directory)
    log_step("Installing nnsel and its locked dependencies")
    install_dependencies(python, site_packages)
    notices = python.find_notices() | find_wheel_notices(site_packages)
    prune_directory(site_packages, is_bundled_wheel_file)
    wheel_path = build_wheel(work_directory / "wheel")
    install_nnsel(wheel_path, site_packages)
    nnsel_version = wheel_path.name.split("-")[1]
    notices[f"nnsel {nnsel_version}"] = [PROJECT_ROOT / "LICENSE"]
    log_step(f"Compiling bytecode for Python {python.version}")
    compiler = get_bytecode_compiler(python.version, work_directory)
    replace_sources_with_bytecode(compiler, runtime_directory)
    return Runtime(python, site_packages, nnsel_version, notices)


def write_shell_launcher(launcher_path: Path, interpreter_path: Path) -> None:
    relative_path = interpreter_path.relative_to(launcher_path.parent).as_posix()
    template = (PACKAGING_DIRECTORY / "launcher.sh").read_text("utf-8")
    launcher_path.write_text(template.replace("@INTERPRETER@", relative_path), "utf-8")
    launcher_path.chmod(0o755)
