"""Building nnsel.app and its disk image. Only signing and imaging require macOS."""

import platform
import plistlib
from pathlib import Path
from typing import Any

from installers.build_tools import render_icons
from installers.commands import log_step, run_command
from installers.files import copy_file, recreate_directory
from installers.licences import write_licences
from installers.mach_o import find_minimum_macos, thin_binaries
from installers.project import BUILD_DIRECTORY, DIST_DIRECTORY
from installers.runtime import INTERPRETER_PATHS, Runtime, assemble_runtime, write_shell_launcher
from installers.targets import get_host_target

PROJECT_TYPE_IDENTIFIER = "org.nnsel.project"


def create_info_plist(version: str, minimum_macos: str, architecture: str) -> dict[str, Any]:
    return {
        "CFBundleExecutable": "nnsel",
        "CFBundleIconFile": "nnsel.icns",
        "CFBundleIdentifier": "org.nnsel.nnsel",
        "CFBundleInfoDictionaryVersion": "6.0",
        "CFBundleName": "nnsel",
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": version,
        "CFBundleVersion": version,
        "LSMinimumSystemVersion": minimum_macos,
        # macOS cannot infer the architecture of a script, and may otherwise ask for Rosetta.
        "LSArchitecturePriority": [architecture.replace("aarch64", "arm64")],
        "NSHighResolutionCapable": True,
        "NSPrincipalClass": "NSApplication",
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": "nnsel project",
                "CFBundleTypeRole": "Editor",
                "LSHandlerRank": "Owner",
                "LSItemContentTypes": [PROJECT_TYPE_IDENTIFIER],
            }
        ],
        "UTExportedTypeDeclarations": [
            {
                "UTTypeIdentifier": PROJECT_TYPE_IDENTIFIER,
                "UTTypeDescription": "nnsel project",
                "UTTypeConformsTo": ["public.data"],
                "UTTypeTagSpecification": {"public.filename-extension": ["nnsel"]},
            }
        ],
    }


def complete_app_bundle(contents: Path, runtime: Runtime, work_directory: Path) -> None:
    """Add the launcher, icon, licences and Info.plist to the runtime in `contents`."""
    architecture = runtime.python.target.architecture
    thin_binaries(contents, architecture)
    write_shell_launcher(contents / "MacOS" / "nnsel", contents / INTERPRETER_PATHS["macos"])
    icon_path = render_icons(work_directory / "icons") / "nnsel.icns"
    copy_file(icon_path, contents / "Resources" / icon_path.name)
    write_licences(contents / "Resources" / "licences", runtime.notices)
    minimum_macos = find_minimum_macos(contents)
    log_step(f"The bundled binaries require macOS {minimum_macos}")
    info = create_info_plist(runtime.nnsel_version, minimum_macos, architecture)
    (contents / "Info.plist").write_bytes(plistlib.dumps(info))


def build_installers(fast: bool) -> list[Path]:
    work_directory = recreate_directory(BUILD_DIRECTORY / "macos")
    volume_directory = work_directory / "volume"
    app_path = volume_directory / "nnsel.app"
    runtime = assemble_runtime(get_host_target(), app_path / "Contents", work_directory)
    complete_app_bundle(app_path / "Contents", runtime, work_directory)
    for path in (app_path / "Contents" / INTERPRETER_PATHS["macos"], app_path):
        run_command("codesign", "--force", "--sign", "-", path)  # an ad hoc signature
    (volume_directory / "Applications").symlink_to("/Applications")

    log_step("Compressing")
    image_path = DIST_DIRECTORY / f"nnsel-{runtime.nnsel_version}-macos-{platform.machine()}.dmg"
    options = ["-volname", "nnsel", "-format", "UDZO" if fast else "ULMO", "-ov"]
    run_command("hdiutil", "create", *options, "-srcfolder", volume_directory, image_path)
    return [image_path]
