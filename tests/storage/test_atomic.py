import errno
import os
import signal
import time
from pathlib import Path

import pytest

from nnsel_gui.core.errors import InputError
from nnsel_gui.storage import open_project, save_project
from nnsel_gui.storage.atomic import write_atomically
from tests.support import EXAMPLES_DIRECTORY, INPUTS_DIRECTORY, load_study


@pytest.fixture
def saved_path(tmp_path):
    """A saved project, which must end the test unchanged and as the only file in its directory."""
    path, study = tmp_path / "a.nnsel", load_study(INPUTS_DIRECTORY / "plain.csv", "y ~ x")
    save_project(path, study)
    yield path
    assert list(tmp_path.iterdir()) == [path]
    assert open_project(path)[0] == study


def test_save_keeps_old_file_when_disk_is_full(saved_path):
    resource = pytest.importorskip("resource")
    larger, limits = (load_study(EXAMPLES_DIRECTORY / "house_prices.csv"), resource.getrlimit(resource.RLIMIT_FSIZE))
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        with pytest.raises(InputError, match=r"Could not save a\.nnsel .*too large"):
            save_project(saved_path, larger)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize(
    ("target", "attribute", "error_code"),
    [(Path, "touch", errno.EROFS), (os, "fsync", errno.ENOSPC), (os, "replace", errno.EACCES)],
)
def test_os_error_at_any_stage_keeps_old_file(saved_path, monkeypatch, target, attribute, error_code):
    def raise_os_error(*_, **__):
        raise OSError(error_code, os.strerror(error_code))

    monkeypatch.setattr(target, attribute, raise_os_error)
    with pytest.raises(InputError, match=os.strerror(error_code).lower()), write_atomically(saved_path) as temp_path:
        temp_path.write_text("new")


def test_a_read_only_file_is_not_replaced(saved_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # an administrator may write anything
    with pytest.raises(InputError, match="read-only"), write_atomically(saved_path) as temp_path:
        temp_path.write_text("new")


@pytest.mark.skipif(os.name == "nt", reason="links and modes are POSIX's")
def test_write_preserves_symlink_and_mode_and_removes_stale_temp_files(tmp_path):
    target, link, stale = (tmp_path / name for name in ("real", "link", ".nnsel-0123456789ab.part"))
    target.touch(0o600), link.symlink_to(target), stale.touch(), os.utime(stale, (0, 0))
    with write_atomically(link) as temp_path:
        temp_path.write_text("new")
    assert link.is_symlink() and not stale.exists()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("alias_kind", ["same", "relative", "symbolic", "hard", "case"])
def test_a_protected_file_is_not_replaced_under_any_name(tmp_path, monkeypatch, alias_kind):
    source, alias = tmp_path / "mine.xlsx", tmp_path / "alias.xlsx"
    source.write_text("data")
    monkeypatch.chdir(tmp_path)
    try:
        if alias_kind == "symbolic":
            alias.symlink_to(source)
        elif alias_kind == "hard":
            alias.hardlink_to(source)
    except OSError:
        pytest.skip("the file system or the account does not support this link")
    if alias_kind == "case" and not Path("MINE.xlsx").exists():
        pytest.skip("the file system is case-sensitive")
    aliases = {"same": source, "relative": "missing/../mine.xlsx", "case": "MINE.xlsx"}
    with (
        pytest.raises(InputError, match=r"would replace .*mine\.xlsx"),
        write_atomically(aliases.get(alias_kind, alias), [tmp_path / "absent", source]) as temp_path,
    ):
        temp_path.write_text("report")
    assert source.read_text() == "data"


def test_invalid_or_unrelated_protected_paths_do_not_prevent_saving(tmp_path):
    source, output = tmp_path / "mine.xlsx", tmp_path / "report.xlsx"
    source.write_text("data"), output.write_text("data")
    with write_atomically(output, [Path("nul\0byte"), tmp_path / "absent", source]) as temp_path:
        temp_path.write_text("report")
    assert output.read_text() == "report"


def simulate_windows_lock(monkeypatch, winerror, failure_count):
    """Make os.replace fail as on Windows, and return the list that records each sleep."""
    replace, delays = os.replace, []

    def replace_unless_locked(source, target):
        if len(delays) < failure_count:
            error = PermissionError(errno.EACCES, "Access is denied")
            error.winerror = winerror
            raise error
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_locked)
    monkeypatch.setattr(time, "sleep", delays.append)
    return delays


@pytest.mark.parametrize("winerror", [5, 32, 33])
def test_a_brief_windows_lock_is_retried(tmp_path, monkeypatch, winerror):
    simulate_windows_lock(monkeypatch, winerror, failure_count=3)
    with write_atomically(tmp_path / "report.docx") as temp_path:
        temp_path.write_text("new")
    assert (tmp_path / "report.docx").read_text() == "new"


def test_a_lasting_windows_lock_is_named_as_the_cause(saved_path, monkeypatch):
    delays = simulate_windows_lock(monkeypatch, 32, failure_count=1000)
    with pytest.raises(InputError, match="open in another program"), write_atomically(saved_path) as temp_path:
        temp_path.write_text("new")
    assert 0.5 < sum(delays) < 3
