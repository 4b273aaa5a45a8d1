"""The platforms that installers are built for, as each tool names them."""

import platform
import sys
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Target:
    system: Literal["linux", "macos", "windows"]  # also its table in bundle.toml
    architecture: str  # x86_64 or aarch64

    @property
    def conda_platform(self) -> str:
        system = {"linux": "linux", "macos": "osx", "windows": "win"}[self.system]
        if self.architecture == "x86_64":
            return f"{system}-64"
        return f"{system}-{'aarch64' if self.system == 'linux' else 'arm64'}"

    @property
    def standalone_platform(self) -> str:
        """The platform in the name of a `uv python install` download."""
        return f"{self.system}-{self.architecture}-{'gnu' if self.system == 'linux' else 'none'}"

    @property
    def wheel_platform(self) -> str | None:
        """The value of uv's --python-platform. Linux uses the build machine's own wheel tags."""
        suffix = {"macos": "apple-darwin", "windows": "pc-windows-msvc"}.get(self.system)
        return suffix and f"{self.architecture}-{suffix}"


WINDOWS_TARGET = Target("windows", "x86_64")


def get_host_target() -> Target:
    if sys.platform == "win32":
        return WINDOWS_TARGET
    architecture = platform.machine().replace("arm64", "aarch64")
    return Target("macos" if sys.platform == "darwin" else "linux", architecture)
