import struct

from installers.mach_o import (
    CPU_TYPES,
    MACH_O_64_MAGIC,
    UNIVERSAL_MAGIC,
    find_minimum_macos,
    thin_binaries,
)


def create_thin_binary(major, minor):
    """Return a header, an LC_UUID command and an LC_BUILD_VERSION command."""
    header = MACH_O_64_MAGIC + struct.pack("<7I", 0, 0, 6, 2, 48, 0, 0)
    uuid_command = struct.pack("<2I16x", 0x1B, 24)
    return header + uuid_command + struct.pack("<6I", 0x32, 24, 1, major << 16 | minor << 8, 0, 0)


def test_minimum_macos_is_the_highest_target_of_the_selected_architecture(tmp_path):
    intel_slice, arm_slice = create_thin_binary(26, 0), create_thin_binary(14, 4)
    size = len(arm_slice)
    header = UNIVERSAL_MAGIC + struct.pack(">I", 2)
    header += struct.pack(">5I", CPU_TYPES["x86_64"], 0, 48, size, 0)
    header += struct.pack(">5I", CPU_TYPES["aarch64"], 0, 48 + size, size, 0)
    (tmp_path / "universal").write_bytes(header + intel_slice + arm_slice)
    (tmp_path / "thin").write_bytes(create_thin_binary(9, 5))

    thin_binaries(tmp_path, "aarch64")

    assert (tmp_path / "universal").read_bytes() == arm_slice
    assert find_minimum_macos(tmp_path) == "14.4"
