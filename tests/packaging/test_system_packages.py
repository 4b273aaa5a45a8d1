import os
import sys

import pytest
from installers import system_packages

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="requires Linux")


@pytest.fixture
def recorded_commands(monkeypatch):
    commands = []
    monkeypatch.setattr(system_packages, "run_command", lambda *command: commands.append(command))
    monkeypatch.setattr(system_packages.subprocess, "run", commands.append)
    return commands


def mock_system(monkeypatch, executables):
    """Simulate a non-root user on a system that has `executables` and lacks libxcb-cursor."""
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(system_packages.shutil, "which", lambda name: name in executables and name)
    monkeypatch.setattr(system_packages, "can_load_library", lambda name: "cursor" not in name)
    monkeypatch.setattr(system_packages, "is_package_installed", lambda name: "cursor" not in name)


@pytest.mark.parametrize(
    ("package_manager", "expected_package"),
    [("apt-get", "libxcb-cursor0"), ("dnf", "libxcb-cursor.so.0()(64bit)")],
)
def test_missing_library_is_logged_and_installed(
    monkeypatch, recorded_commands, capsys, package_manager, expected_package
):
    mock_system(monkeypatch, ["sudo", package_manager])
    system_packages.install_qt_libraries()
    assert (recorded_commands[-1][0], recorded_commands[-1][-1]) == ("sudo", expected_package)
    assert "libxcb-cursor" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("executables", "expected_message"),
    [(["apt-get"], "sudo is not installed"), (["sudo"], "libxcb-cursor.so.0")],
)
def test_error_names_the_missing_prerequisite(monkeypatch, recorded_commands, executables, expected_message):
    mock_system(monkeypatch, executables)
    with pytest.raises(SystemExit, match=expected_message):
        system_packages.install_qt_libraries()
    assert not recorded_commands
