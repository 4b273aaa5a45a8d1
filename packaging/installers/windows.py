"""Building the Windows installer, on Linux or Windows: the runtime, two launchers and NSIS."""

import os
import shutil
from pathlib import Path

from installers.build_tools import render_icons
from installers.commands import log_step, run_command
from installers.files import recreate_directory
from installers.licences import get_licence_path, write_licences
from installers.project import BUILD_DIRECTORY, BUNDLE, DIST_DIRECTORY, PACKAGING_DIRECTORY
from installers.runtime import assemble_runtime, get_python_dll_name
from installers.system_packages import install_apt_packages
from installers.targets import WINDOWS_TARGET

WINDOWS_SOURCE_DIRECTORY = PACKAGING_DIRECTORY / "windows"
MINGW_PREFIX = "" if os.name == "nt" else "x86_64-w64-mingw32-"


def install_build_tools() -> None:
    if os.name != "nt":
        install_apt_packages(["nsis", "gcc-mingw-w64-x86-64-win32"])
        return
    os.environ["PATH"] += os.path.expandvars(r";%ProgramFiles(x86)%\NSIS;%ProgramData%\mingw64\mingw64\bin")
    for package, executable in (("nsis", "makensis"), ("mingw", "windres")):
        if not shutil.which(executable):
            run_command("choco", "install", "--yes", "--no-progress", package)


def compile_launchers(output_directory: Path, icon_directory: Path, python_version: str) -> None:
    resource_object = icon_directory / "resources.o"
    include_options = ["-I", icon_directory, "-I", WINDOWS_SOURCE_DIRECTORY]
    resource_script = WINDOWS_SOURCE_DIRECTORY / "launcher.rc"
    run_command(f"{MINGW_PREFIX}windres", *include_options, resource_script, resource_object)
    options = ["-Os", "-s", "-municode", f'-DPYTHON_DLL="{get_python_dll_name(python_version)}"']
    options.append("-Wl,--stack,4000000")  # the stack size of python.exe; MinGW's default is half
    inputs = [WINDOWS_SOURCE_DIRECTORY / "launcher.c", resource_object]
    for name, subsystem in (("nnsel.exe", "-mconsole"), ("nnsel-gui.exe", "-mwindows")):
        run_command(f"{MINGW_PREFIX}gcc", *options, subsystem, *inputs, "-o", output_directory / name)


def build_installers(fast: bool, allow_fallback: bool) -> list[Path]:
    install_build_tools()
    work_directory = recreate_directory(BUILD_DIRECTORY / "windows")
    staging_directory = work_directory / "staging"
    runtime_directory = staging_directory / "nnsel-runtime"
    python_versions = [BUNDLE["python"]["version"]]
    if allow_fallback:
        python_versions.append(BUNDLE["python"]["windows_fallback_version"])
    runtime = assemble_runtime(WINDOWS_TARGET, runtime_directory, work_directory, python_versions)
    runtime.notices["MinGW-w64 runtime"] = [get_licence_path("MinGW-w64")]
    write_licences(runtime_directory / "licences", runtime.notices)
    icon_directory = render_icons(work_directory / "icons")
    compile_launchers(staging_directory, icon_directory, runtime.python.version)

    log_step("Compressing")
    installer_path = DIST_DIRECTORY / f"nnsel-{runtime.nnsel_version}-windows-x86_64.exe"
    definitions = {
        "VERSION": runtime.nnsel_version,
        "STAGING_DIRECTORY": staging_directory,
        "ICON_PATH": icon_directory / "nnsel.ico",
        "INSTALLER_PATH": installer_path,
    }
    options = [f"-D{name}={value}" for name, value in definitions.items()]
    options.append("-XSetCompressor " + ("zlib" if fast else "/SOLID lzma"))
    run_command("makensis", "-V2", *options, WINDOWS_SOURCE_DIRECTORY / "installer.nsi")
    if runtime.python.version != python_versions[0]:
        log_step(
            f"Warning: this installer bundles Python {runtime.python.version}, not "
            f"{python_versions[0]}. Use it for testing, and build releases with --no-fallback."
        )
    return [installer_path]
