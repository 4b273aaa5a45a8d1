from pathlib import Path

import pytest
from installers import python_distribution
from installers.commands import CommandError
from installers.python_distribution import fetch_python
from installers.runtime import copy_python
from installers.targets import WINDOWS_TARGET, Target

# Paths in python-build-standalone's archives, each with its path in the runtime or None.
WINDOWS_LAYOUT = {
    "python.exe": "nnsel-python.exe",
    "python315.dll": "python315.dll",
    "python3.dll": "python3.dll",
    "vcruntime140.dll": "vcruntime140.dll",
    "DLLs/_ctypes.pyd": "DLLs/_ctypes.pyd",
    "DLLs/libffi-8.dll": "DLLs/libffi-8.dll",
    "Lib/zipfile.py": "Lib/zipfile.py",
    "LICENSE.txt": None,
    "DLLs/_testcapi.pyd": None,
    "DLLs/libcrypto-3-x64.dll": None,
    "DLLs/sqlite3.dll": None,
    "DLLs/tcl86t.dll": None,
    "Lib/site-packages/pip/__init__.py": None,
}
LINUX_LAYOUT = {
    "bin/python3.15": "bin/nnsel-python",
    "lib/python3.15/os.py": "lib/python3.15/os.py",
    "lib/python3.15/LICENSE.txt": "lib/python3.15/LICENSE.txt",
    "lib/python3.15/lib-dynload/_tkinter.cpython-315-x86_64-linux-gnu.so": None,
    "lib/libpython3.15.so.1.0": None,
}


@pytest.mark.parametrize(
    ("target", "layout", "generated_paths"),
    [
        (WINDOWS_TARGET, WINDOWS_LAYOUT, {"python315._pth"}),
        (Target("linux", "x86_64"), LINUX_LAYOUT, set()),
    ],
)
def test_uv_supplies_python_without_micromamba(tmp_path, monkeypatch, target, layout, generated_paths):
    def mock_uv(*command):
        directory = command[command.index("--install-dir") + 1]
        for name in layout:
            path = directory / f"cpython-3.15.9-{target.standalone_platform}" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        (directory / command[-1]).mkdir()  # uv's link to the latest patch release

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(python_distribution, "get_tool", Path)
    monkeypatch.setattr(python_distribution, "run_command", mock_uv)
    runtime_directory = tmp_path / "runtime"

    python = fetch_python(tmp_path, target, ["3.15"])
    copy_python(python, runtime_directory)

    files = filter(Path.is_file, runtime_directory.rglob("*"))
    copied_paths = {path.relative_to(runtime_directory).as_posix() for path in files}
    assert copied_paths == set(filter(None, layout.values())) | generated_paths
    assert all(path.exists() for paths in python.find_notices().values() for path in paths)


def mock_sources(monkeypatch, conda_versions, standalone_versions):
    def create_fetcher(available_versions):
        def fetch(directory, target, version):
            if version not in available_versions:
                raise CommandError("not found")
            return directory

        return fetch

    monkeypatch.setattr(python_distribution.shutil, "which", lambda name: name)
    for name, versions in (
        ("fetch_from_conda_forge", conda_versions),
        ("fetch_standalone_build", standalone_versions),
    ):
        monkeypatch.setattr(python_distribution, name, create_fetcher(versions))


@pytest.mark.parametrize(
    ("conda_versions", "standalone_versions", "expected_version"),
    [(["3.15", "3.14"], [], "3.15"), (["3.14"], ["3.15"], "3.15"), (["3.14"], [], "3.14")],
)
def test_fallback_is_logged_and_used_only_after_every_source_fails(
    tmp_path, monkeypatch, capsys, conda_versions, standalone_versions, expected_version
):
    mock_sources(monkeypatch, conda_versions, standalone_versions)
    assert fetch_python(tmp_path, WINDOWS_TARGET, ["3.15", "3.14"]).version == expected_version
    assert ("falling back" in capsys.readouterr().err) == (expected_version == "3.14")


def test_unavailable_version_is_an_error_without_a_fallback(tmp_path, monkeypatch):
    mock_sources(monkeypatch, ["3.14"], ["3.14"])
    with pytest.raises(SystemExit, match=r"Python 3\.15 for windows could not be fetched"):
        fetch_python(tmp_path, WINDOWS_TARGET, ["3.15"])
