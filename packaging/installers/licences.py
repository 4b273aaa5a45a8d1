"""Collecting the licence notices of everything in an installer."""

import json
import re
import sys
from importlib import metadata
from pathlib import Path

from installers.project import PACKAGING_DIRECTORY

# Maps a component's name and version to the parts of its notice: files to copy, or literal text.
type Notices = dict[str, list[Path | str]]

LICENCE_DIRECTORY = PACKAGING_DIRECTORY / "licences"
NOTICE_PREFIXES = ("licen", "copying", "notice", "authors")
# Their wheels contain no licence text or, on Windows, only a reference to Qt's commercial licence.
QT_DISTRIBUTIONS = ("pyside6_essentials", "shiboken6")
# In every installer, in addition to the notices that the bundled packages supply.
COMMON_FILES = (
    "Fonts.txt",
    "GPL-3.0.txt",
    "LGPL-2.1.txt",
    "LGPL-3.0.txt",
    "Python-incorporated.txt",
    "Qt-incorporated.txt",
)


def get_licence_path(name: str) -> Path:
    return LICENCE_DIRECTORY / f"{name}.txt"


def select_licences(expression: str) -> list[str]:
    """Return the identifiers to comply with in an SPDX expression, preferring MIT among choices."""
    selected = []
    for clause in expression.split(" AND "):
        choices = re.split(r"\s+OR\s+|/", clause.strip("() "))
        available = [name for name in choices if get_licence_path(name).exists()]
        if not available:
            sys.exit(f"{LICENCE_DIRECTORY} has no text for the licence {clause}. Add it.")
        selected.append("MIT" if "MIT" in available else available[0])
    return selected


def find_crate_notices(sbom_path: Path) -> list[Path | str]:
    """Return the Rust crates in a CycloneDX SBOM, with their authors and licence texts."""
    lines, identifiers = [], {"MIT"}
    for crate in json.loads(sbom_path.read_bytes()).get("components", []):
        if crate.get("purl", "").startswith("pkg:cargo/") and crate.get("scope") != "excluded":
            expression = " AND ".join(licence["expression"] for licence in crate["licenses"])
            identifiers.update(select_licences(expression))
            authors = crate.get("author", f"the {crate['name']} authors")
            lines.append(f"{crate['name']} {crate['version']}: {expression}. Copyright {authors}")
    if not lines:
        return []
    heading = "The extension module statically links these Rust crates:\n"
    standard_library = "Rust standard library: MIT OR Apache-2.0. Copyright the Rust contributors"
    crate_list = "\n".join([heading, *lines, standard_library])
    return [crate_list, *map(get_licence_path, sorted(identifiers))]


def find_distribution_notices(distribution: metadata.Distribution) -> list[Path | str]:
    """Return the notices in a wheel. They are read now, because pruning may delete their files."""
    if distribution.name.lower().replace("-", "_") in QT_DISTRIBUTIONS:
        return [get_licence_path(name) for name in ("Qt", "LGPL-3.0", "GPL-3.0")]
    notices: list[Path | str] = []
    crate_notices: list[Path | str] = []
    for file in distribution.files or ():
        is_metadata = file.parts[0].endswith(".dist-info")
        names = file.parts[1:] if is_metadata else file.parts[-1:]
        if file.suffix != ".py" and any(name.lower().startswith(NOTICE_PREFIXES) for name in names):
            notices.append(f"{file}:\n\n{file.read_binary().decode(errors='replace')}")
        elif is_metadata and file.parent.name == "sboms" and file.suffix == ".json":
            crate_notices += find_crate_notices(Path(file.locate()))
    # A wheel without a licence file names its licence in its metadata.
    return (notices or [distribution.read_text("METADATA") or ""]) + crate_notices


def find_wheel_notices(site_packages: Path) -> Notices:
    return {
        f"{distribution.name} {distribution.version}": find_distribution_notices(distribution)
        for distribution in metadata.distributions(path=[str(site_packages)])
    }


def write_licences(output_directory: Path, notices: Notices) -> None:
    """Write one file per component, the common files, and a README that lists the components."""
    output_directory.mkdir(parents=True)
    for name in COMMON_FILES:
        (LICENCE_DIRECTORY / name).copy_into(output_directory)
    for component, parts in notices.items():
        if not parts:
            sys.exit(f"No licence notice was found for the bundled component {component}.")
        contents = [part.encode() if isinstance(part, str) else part.read_bytes() for part in parts]
        (output_directory / f"{component}.txt").write_bytes(b"\n\n".join(contents))
    component_list = "".join(f"    {name}\n" for name in sorted(notices, key=str.lower))
    introduction = get_licence_path("README").read_text("utf-8")
    (output_directory / "README.txt").write_text(introduction + component_list, "utf-8")
