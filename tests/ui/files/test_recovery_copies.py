"""Recovery copies: their locks, and saving them over a project that has changed."""

import json
import os
import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import QLockFile

from nnsel_gui.storage import open_project, save_project
from nnsel_gui.study.study import Study
from nnsel_gui.ui.files import actions
from nnsel_gui.ui.files.autosave import get_recovery_directory
from nnsel_gui.ui.self_test import wait_until_idle
from tests.fuzz.projects import build_archive, read_members
from tests.ui.helpers import get_formulas, trigger_command

FOREIGN_LOCK = b"4242\nnnsel\nlab-pc-17\n0123456789abcdef0123456789abcdef\nboot-id\n"


@pytest.fixture
def copy_directory(window, project_path):
    """An abandoned recovery copy of the project with a third model. `window` is left empty."""
    window.workbench.builder.add_model("y ~ x1")
    window.files.autosave.flush()
    wait_until_idle(window)
    directory = get_recovery_directory() / "window-crashed"
    shutil.copytree(window.files.autosave.lock.copy.directory, directory)
    for path in directory.iterdir():
        os.utime(path, (1e9, 1e9))
    window.document.reset_study(Study())
    return directory


def offer_recovery(window):
    window.files.offer_recovery()
    wait_until_idle(window)


def save_study(window, command="Save"):
    trigger_command(window, "File", command)
    wait_until_idle(window)


def edit_copy(directory, change):
    members = read_members(path := directory / "work.zip")
    change(content := json.loads(members["project.json"]))
    path.write_bytes(build_archive(members | {"project.json": json.dumps(content)}))


@pytest.mark.parametrize("command", ["Save", "Save as"])
def test_recovered_work_does_not_replace_a_newer_project_without_confirmation(
    window, project_path, copy_directory, answers, set_save_path, command
):
    answers.append("Later")
    offer_recovery(window)
    window.files.open_file(project_path)
    wait_until_idle(window)
    window.workbench.builder.add_model("y ~ x2")
    window.workbench.builder.add_model("y ~ x3")
    save_study(window)
    answers.append("Recover")
    offer_recovery(window)
    set_save_path(project_path)
    for answer, expected_model_count in [("Cancel", 4), ("Replace", 3)]:
        answers.append(answer)
        save_study(window, command)
        assert len(open_project(project_path)[0].models) == expected_model_count


def test_recovered_work_replaces_an_unchanged_project(window, project_path, copy_directory, answers):
    os.utime(project_path, (1e9, 1e9))
    answers.append("Recover")
    offer_recovery(window)
    save_study(window)
    assert len(open_project(project_path)[0].models) == 3


def test_a_copy_without_a_base_revision_needs_confirmation(window, project_path, copy_directory, answers):
    edit_copy(copy_directory, lambda content: content.pop("base_revision", None))  # as in 1.0
    answers += ["Recover", "Cancel"]
    offer_recovery(window)
    save_study(window)
    assert (len(get_formulas(window)), len(open_project(project_path)[0].models)) == (3, 2)


def test_a_change_that_keeps_the_modification_time_is_detected(window, project_path, answers):
    before = project_path.stat()
    save_project(project_path, window.document.study.with_models_added("y ~ x1"))
    os.utime(project_path, ns=(before.st_atime_ns, before.st_mtime_ns))
    answers.append("Cancel")
    save_study(window)
    assert len(open_project(project_path)[0].models) == 3


@pytest.mark.parametrize("lock", [b"", b"\0\xff\xfe", b"12", FOREIGN_LOCK])
def test_a_copy_with_an_unusable_lock_is_offered(window, copy_directory, answers, lock):
    Path(f"{copy_directory}.lock").write_bytes(lock)
    answers.append("Recover")
    offer_recovery(window)
    assert len(get_formulas(window)) == 3


@pytest.mark.skipif(os.name == "nt", reason="Windows does not allow writing to a held lock file")
@pytest.mark.parametrize("lock", [b"", FOREIGN_LOCK])
def test_a_held_lock_is_respected_whatever_it_contains(window, copy_directory, lock):
    owner = QLockFile(f"{copy_directory}.lock")
    assert owner.tryLock(0)
    Path(owner.fileName()).write_bytes(lock)
    offer_recovery(window)
    assert window.document.study == Study()
    assert (copy_directory / "work.zip").exists()
    owner.unlock()


def test_a_foreign_copy_is_offered_only_after_its_heartbeat_expires(
    window, copy_directory, answers, monkeypatch, qtbot
):
    monkeypatch.setattr(actions, "HEARTBEAT_TIMEOUT_MS", 1000)
    Path(f"{copy_directory}.lock").write_bytes(FOREIGN_LOCK)
    os.utime(copy_directory / "heartbeat")
    offer_recovery(window)
    assert window.document.study == Study()
    os.utime(copy_directory / "heartbeat", (1e9, 1e9))
    answers.append("Recover")
    qtbot.waitUntil(lambda: len(get_formulas(window)) == 3, timeout=30_000)


def test_an_invalid_setting_in_a_copy_is_reset_and_reported(window, copy_directory, answers):
    edit_copy(copy_directory, lambda copy: copy["settings"].update({"simulation.draws": "lots"}))
    answers.append("Recover")
    offer_recovery(window)
    assert (len(get_formulas(window)), window.document.study.settings) == (3, {})
    assert window.banner.isVisible() and "lots" in window.banner.label.text()


def test_an_invalid_setting_in_a_project_is_reset_and_reported(window, project_path):
    study = window.document.study
    save_project(project_path, Study(study.data, study.models, {"simulation.errors": "cauchy"}))
    window.document.reset_study(Study())
    window.files.open_file(project_path)
    wait_until_idle(window)
    assert window.document.study == study
    assert window.banner.isVisible() and "cauchy" in window.banner.label.text()
