"""Reading and thinning Mach-O binaries."""

import struct
from pathlib import Path

from installers.files import find_files_by_magic

UNIVERSAL_MAGIC = b"\xca\xfe\xba\xbe"
MACH_O_64_MAGIC = b"\xcf\xfa\xed\xfe"
CPU_TYPES = {"x86_64": 0x01000007, "aarch64": 0x0100000C}
# The offset of the minimum version in LC_VERSION_MIN_MACOSX and in LC_BUILD_VERSION.
MINIMUM_VERSION_OFFSETS = {0x24: 8, 0x32: 12}


def extract_slice(binary: bytes, architecture: str) -> bytes:
    """Return one architecture of a universal binary. Its code signature remains valid."""
    (slice_count,) = struct.unpack_from(">I", binary, 4)
    for index in range(slice_count):
        cpu_type, _, offset, size, _ = struct.unpack_from(">5I", binary, 8 + 20 * index)
        if cpu_type == CPU_TYPES[architecture]:
            return binary[offset : offset + size]
    raise ValueError(f"the universal binary has no {architecture} slice")


def thin_binaries(directory: Path, architecture: str) -> None:
    for path in find_files_by_magic(directory, UNIVERSAL_MAGIC):
        path.write_bytes(extract_slice(path.read_bytes(), architecture))


def read_minimum_version(binary: bytes) -> tuple[int, int]:
    """Return the (major, minor) deployment target of a thin binary, or (0, 0) if it has none."""
    (command_count,) = struct.unpack_from("<I", binary, 16)
    offset = 32
    for _ in range(command_count):
        command, size = struct.unpack_from("<2I", binary, offset)
        if command in MINIMUM_VERSION_OFFSETS:
            (version,) = struct.unpack_from("<I", binary, offset + MINIMUM_VERSION_OFFSETS[command])
            return version >> 16, version >> 8 & 0xFF
        offset += size
    return 0, 0


def find_minimum_macos(directory: Path) -> str:
    """Return the highest deployment target of the thin binaries under `directory`."""
    paths = find_files_by_magic(directory, MACH_O_64_MAGIC)
    return "{}.{}".format(*max(read_minimum_version(path.read_bytes()) for path in paths))
