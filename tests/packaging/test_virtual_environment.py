import venv

import pytest
from installers import virtual_environment
from installers.virtual_environment import (
    RUNNING_VERSION,
    get_executable,
    install_environment,
    is_compatible,
)


@pytest.fixture
def pip_commands(monkeypatch):
    """Record pip's command lines instead of running them, and skip the slow ensurepip."""
    commands = []
    monkeypatch.setattr(virtual_environment, "run_command", lambda *args: commands.append(args))
    monkeypatch.setattr(venv.EnvBuilder, "_setup_pip", lambda *_: None)
    return commands


@pytest.fixture
def venv_directory(tmp_path, pip_commands):
    directory = tmp_path / "venv"
    install_environment(directory, "numpy")
    (directory / "old_package.py").touch()
    return directory


def test_environment_is_updated_only_when_the_lock_changes(tmp_path, monkeypatch, venv_directory, pip_commands):
    install_environment(venv_directory, "numpy")
    assert len(pip_commands) == 1
    (tmp_path / "lock").write_text("numpy==2")
    monkeypatch.setattr(virtual_environment, "LOCK_PATH", tmp_path / "lock")
    install_environment(venv_directory, "numpy")
    assert len(pip_commands) == 2
    assert (venv_directory / "old_package.py").exists()


@pytest.mark.parametrize("defect", ["other version", "missing interpreter", "moved"])
def test_stale_environment_is_recreated(venv_directory, pip_commands, defect):
    if defect == "other version":
        path = venv_directory / "pyvenv.cfg"
        path.write_text(path.read_text().replace(f"version = {RUNNING_VERSION}", "version = 3.11"))
    elif defect == "missing interpreter":
        get_executable(venv_directory, "python").unlink()
    else:
        venv_directory = venv_directory.rename(venv_directory.with_name("moved"))
    install_environment(venv_directory, "numpy")
    assert is_compatible(venv_directory)
    assert not (venv_directory / "old_package.py").exists()
    assert len(pip_commands) == 2
