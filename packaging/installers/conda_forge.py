"""Fetching conda-forge packages for any platform with micromamba."""

import json
from collections.abc import Iterable
from pathlib import Path

from installers.commands import run_command
from installers.licences import Notices
from installers.targets import Target


def create_conda_prefix(prefix: Path, target: Target, *packages: str) -> Path:
    channel = ["--platform", target.conda_platform, "--override-channels", "--channel=conda-forge"]
    run_command("micromamba", "create", "--yes", "--quiet", *channel, "--prefix", prefix, *packages)
    return prefix


def find_conda_notices(prefix: Path, bundled_paths: Iterable[Path]) -> Notices:
    """Return the licence files of the packages in `prefix` that own any of `bundled_paths`."""
    relative_paths = {path.relative_to(prefix).as_posix() for path in bundled_paths}
    notices: Notices = {}
    for record_path in prefix.glob("conda-meta/*.json"):
        record = json.loads(record_path.read_bytes())
        if relative_paths.intersection(record["files"]):
            paths = Path(record["extracted_package_dir"], "info", "licenses").rglob("*")
            notices[f"{record['name']} {record['version']}"] = [*sorted(filter(Path.is_file, paths))]
    return notices
