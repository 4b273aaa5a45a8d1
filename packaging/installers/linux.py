"""Building the .deb and the .run, on Debian or Ubuntu."""

import os
import platform
import re
import shutil
from pathlib import Path

from installers.build_tools import render_icons
from installers.commands import capture_stdout, log_step, run_command
from installers.files import copy_file, find_files_by_magic, recreate_directory
from installers.licences import Notices, get_licence_path, write_licences
from installers.project import (
    BUILD_DIRECTORY,
    BUNDLE,
    DIST_DIRECTORY,
    ICON_PATH,
    PACKAGING_DIRECTORY,
    PROJECT,
)
from installers.runtime import INTERPRETER_PATHS, assemble_runtime, write_shell_launcher
from installers.system_packages import install_apt_packages, install_qt_libraries
from installers.targets import get_host_target

DEB_DEPENDENCIES = [*BUNDLE["linux"]["system_libraries"].values(), BUNDLE["linux"]["font_package"]]
LINUX_SOURCE_DIRECTORY = PACKAGING_DIRECTORY / "linux"
WORK_DIRECTORY = BUILD_DIRECTORY / "linux"
# The installed files. The .deb puts them under /usr, and the .run under ~/.local.
STAGING_PREFIX = WORK_DIRECTORY / "root" / "usr"
ELF_MAGIC = b"\x7fELF"


def copy_system_libraries(qt_library_directory: Path) -> Notices:
    """Copy the `bundled_libraries` into Qt's RUNPATH, and return their packages' notices."""
    notices: Notices = {}
    architecture = capture_stdout("dpkg", "--print-architecture")
    for soname, package in BUNDLE["linux"]["bundled_libraries"].items():
        paths = capture_stdout("dpkg-query", "--listfiles", f"{package}:{architecture}").split("\n")
        source = next(path for path in map(Path, paths) if path.name == soname)
        copy_file(source, qt_library_directory / soname)
        notices[package] = [Path("/usr/share/doc", package, "copyright")]
    return notices


def find_icu_notices(qt_library_directory: Path) -> Notices:
    """Return the notice for the ICU in PySide6's wheel, which contains none itself."""
    versions = [path.name.split(".")[2] for path in qt_library_directory.glob("libicuuc.so.*")]
    return {f"ICU {version}": [get_licence_path(f"ICU-{version}")] for version in versions}


def find_minimum_glibc(directory: Path) -> str:
    """Return the highest glibc symbol version that any ELF file under `directory` requires."""
    headers = capture_stdout("objdump", "-p", *find_files_by_magic(directory, ELF_MAGIC))
    versions = re.findall(r" GLIBC_(\d+)\.(\d+)", headers)
    return "{}.{}".format(*max((int(major), int(minor)) for major, minor in versions))


def stage_files() -> str:
    """Fill STAGING_PREFIX, and return nnsel's version."""
    application_directory = STAGING_PREFIX / "lib" / "nnsel"
    runtime_directory = application_directory / "runtime"
    runtime = assemble_runtime(get_host_target(), runtime_directory, WORK_DIRECTORY)
    if runtime.python.is_conda:  # python-build-standalone is already stripped
        binaries = find_files_by_magic(runtime_directory, ELF_MAGIC)
        # Stripping can corrupt the libraries in wheels, which auditwheel has patched.
        run_command("strip", *(path for path in binaries if runtime.site_packages not in path.parents))
    qt_library_directory = runtime.site_packages / "PySide6" / "Qt" / "lib"
    notices = copy_system_libraries(qt_library_directory) | find_icu_notices(qt_library_directory)
    write_licences(application_directory / "licences", runtime.notices | notices)

    interpreter_path = runtime_directory / INTERPRETER_PATHS["linux"]
    write_shell_launcher(application_directory / "nnsel", interpreter_path)
    (STAGING_PREFIX / "bin").mkdir()
    (STAGING_PREFIX / "bin" / "nnsel").symlink_to("../lib/nnsel/nnsel")
    desktop_files = {
        "applications/nnsel.desktop": LINUX_SOURCE_DIRECTORY / "nnsel.desktop",
        "mime/packages/nnsel.xml": LINUX_SOURCE_DIRECTORY / "nnsel.xml",
        "icons/hicolor/scalable/apps/nnsel.svg": ICON_PATH,
        "icons/hicolor/256x256/apps/nnsel.png": render_icons(WORK_DIRECTORY / "icons") / "nnsel.png",
    }
    for relative_path, source in desktop_files.items():
        copy_file(source, STAGING_PREFIX / "share" / relative_path)
    run_command("chmod", "-R", "u=rwX,go=rX", STAGING_PREFIX)  # conda's files are group-writable
    return runtime.nnsel_version


def build_deb(deb_path: Path, version: str, minimum_glibc: str, fast: bool) -> None:
    root = STAGING_PREFIX.parent
    fields = {
        "Package": "nnsel",
        "Version": version,
        "Architecture": capture_stdout("dpkg", "--print-architecture"),
        "Maintainer": "The nnsel authors",
        "Section": "science",
        "Priority": "optional",
        "Installed-Size": capture_stdout("du", "-sk", root).split()[0],
        "Depends": ", ".join([f"libc6 (>= {minimum_glibc})", *DEB_DEPENDENCIES]),
        "Description": PROJECT["description"],
    }
    control = "".join(f"{field}: {value}\n" for field, value in fields.items())
    (recreate_directory(root / "DEBIAN") / "control").write_text(control, "utf-8")
    compression = ["-Zxz", "-z0" if fast else "-z9"]
    run_command("dpkg-deb", "--root-owner-group", *compression, "--build", root, deb_path)


def build_run(deb_path: Path, version: str, minimum_glibc: str) -> Path:
    """Build the self-extracting installer, reusing the .deb's compressed archive."""
    payload_directory = recreate_directory(WORK_DIRECTORY / "payload")
    run_command("ar", "x", deb_path, "data.tar.xz", cwd=payload_directory)
    for script in ("install.sh", "uninstall.sh"):
        shutil.copy(LINUX_SOURCE_DIRECTORY / script, payload_directory)
    (payload_directory / "minimum-glibc").write_text(f"{minimum_glibc}\n", "utf-8")
    run_path = deb_path.with_suffix(".run")
    options = ["--quiet", "--nocomp", "--nox11", "--nocrc"]
    options += ["--help-header", str(LINUX_SOURCE_DIRECTORY / "help.txt")]
    # Relative paths, because makeself records its command line in the installer.
    arguments = [payload_directory.name, run_path.name, f"nnsel {version}", "sh", "install.sh"]
    run_command("makeself", *options, *arguments, cwd=WORK_DIRECTORY)
    return (WORK_DIRECTORY / run_path.name).move(run_path)


def build_installers(fast: bool) -> list[Path]:
    os.umask(0o022)
    install_apt_packages(["binutils", "makeself", *BUNDLE["linux"]["bundled_libraries"].values()])
    install_qt_libraries()
    recreate_directory(WORK_DIRECTORY)
    version = stage_files()
    minimum_glibc = find_minimum_glibc(STAGING_PREFIX)
    log_step(f"The bundled binaries require glibc {minimum_glibc}. Compressing")
    deb_path = DIST_DIRECTORY / f"nnsel-{version}-linux-{platform.machine()}.deb"
    build_deb(deb_path, version, minimum_glibc, fast)
    return [deb_path, build_run(deb_path, version, minimum_glibc)]
