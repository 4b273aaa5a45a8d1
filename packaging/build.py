"""Build one system's installers into dist/, installing the build tools first."""

import argparse
import sys

from installers import linux, macos, windows
from installers.commands import log_step
from installers.project import DIST_DIRECTORY

MAX_INSTALLER_MIB = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=("linux", "windows", "macos"))
    parser.add_argument("--fast", action="store_true", help="use low compression and skip the size limit")
    parser.add_argument("--no-fallback", action="store_true", help="fail instead of bundling an older Python")
    arguments = parser.parse_args()
    if (arguments.system == "macos") != (sys.platform == "darwin"):
        parser.error("the macOS installer is built on macOS, and the others are not")
    if arguments.system == "linux" and sys.platform != "linux":
        parser.error("the Linux installers are built on Linux")

    DIST_DIRECTORY.mkdir(exist_ok=True)
    if arguments.system == "windows":
        installers = windows.build_installers(arguments.fast, not arguments.no_fallback)
    else:
        builder = linux if arguments.system == "linux" else macos
        installers = builder.build_installers(arguments.fast)
    for installer in installers:
        size_mib = installer.stat().st_size / 2**20
        log_step(f"Built {installer} ({size_mib:.1f} MiB)")
        if size_mib > MAX_INSTALLER_MIB and not arguments.fast:
            sys.exit(f"{installer.name} exceeds the limit of {MAX_INSTALLER_MIB} MiB.")


if __name__ == "__main__":
    main()
