from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PySide6.QtWidgets import QFileDialog

from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.storage import open_project, save_project
from nnsel_gui.study.study import Study
from nnsel_gui.ui.files.autosave import get_recovery_directory, iter_orphaned_copies
from tests.storage.helpers import EDITS, PAGE, create_small_study, try_apply_edit
from tests.support import INPUTS_DIRECTORY

PLAIN_CSV = INPUTS_DIRECTORY / "plain.csv"


def _stub_save_dialog(monkeypatch, path):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))


def _autosave_model(host, formula):
    host.open_file(PLAIN_CSV)
    study = host.add_model(formula)
    host.files.autosave.flush(), host.wait_until_idle()
    return study


def _simulate_crash(host):
    """Release the lock, which is equivalent to the stale lock of a dead process."""
    host.files.autosave.lock.release_lock()


def test_save_stores_pages_and_appends_project_suffix(host, tmp_path, monkeypatch):
    _stub_save_dialog(monkeypatch, tmp_path / "a.csv")
    host.open_file(PLAIN_CSV), host.add_model()
    host.document.store_page("simulation", "key", PAGE)
    study = host.trigger_action("Save")
    assert not host.document.is_modified
    host.trigger_action("New")
    assert host.open_file(tmp_path / "a.csv.nnsel") == study
    assert list(host.document.saved_pages) == ["simulation"]


def test_closing_asks_and_waits_for_the_save(host, tmp_path, monkeypatch, answers):
    host.open_file(PLAIN_CSV)
    assert host.files.confirm_close()
    study = host.add_model()
    answers += ["Cancel", "Don't save", "Save", "Save", "Save"]
    assert not host.files.confirm_close()
    assert host.files.confirm_close()
    for name, expected in [("", False), (tmp_path / "missing" / "a", False), (tmp_path / "a", True)]:
        _stub_save_dialog(monkeypatch, name)
        assert host.files.confirm_close() == expected
    assert "Could not save a.nnsel" in host.errors[0]
    assert open_project(tmp_path / "a.nnsel")[0] == study


def test_an_edit_during_a_save_is_still_unsaved(host, tmp_path):
    host.open_file(PLAIN_CSV)
    host.files.saver.save_to(tmp_path / "a.nnsel")
    host.add_model(), host.wait_until_idle()
    assert host.document.is_modified and host.document.path == tmp_path / "a.nnsel"


def test_externally_modified_project_prompts_before_overwrite(host, tmp_path, answers):
    host.open_file(PLAIN_CSV)
    host.files.saver.save_to(path := tmp_path / "a.nnsel"), host.wait_until_idle()
    save_project(path, create_small_study().with_models_replaced(())), host.add_model()
    for answer, model_count in [("Cancel", 0), ("Replace", 1)]:
        answers.append(answer), host.trigger_action("Save")
        assert len(open_project(path)[0].models) == model_count


def test_an_edit_is_autosaved_unprompted_until_it_is_undone(host, qtbot):
    host.open_file(PLAIN_CSV)
    study, copy = host.add_model(), host.files.autosave.lock.copy
    qtbot.waitUntil(lambda: host.files.autosave.is_current, timeout=30_000)
    assert run_to_completion(copy.iter_open_steps()).study == study
    host.document.undo_stack.undo()
    assert copy.modified_time is None
    host.files.close()
    assert not list(get_recovery_directory().iterdir())


def test_recovery_copies_are_separate_per_window(make_host, answers):
    first, second, third, fourth = (make_host() for _ in range(4))
    studies = [_autosave_model(first, "y ~ x"), _autosave_model(second, "y ~ z")]
    third.files.offer_recovery()
    assert third.wait_until_idle() == Study()  # both owners hold their locks
    for crashed, successor, study in zip([first, second], [third, fourth], studies, strict=True):
        _simulate_crash(crashed), answers.append("Recover")
        successor.files.offer_recovery()
        assert successor.wait_until_idle() == study and successor.document.is_modified
    assert not list(iter_orphaned_copies())


def test_recovery_copy_persists_until_discarded(make_host, answers):
    crashed, host = make_host(), make_host()
    _autosave_model(crashed, "y ~ x"), _simulate_crash(crashed)
    answers += ["Later", "Discard"]
    for _ in range(3):
        host.files.offer_recovery()
        assert host.wait_until_idle() == Study()
    assert not crashed.files.autosave.lock.copy.directory.exists()


def test_autosave_failure_is_reported_once(host):
    (get_recovery_directory().parent.mkdir(parents=True, exist_ok=True), get_recovery_directory().touch())
    _autosave_model(host, "y ~ x"), host.files.autosave.flush()
    assert len(host.errors) == 1 and "No recovery copy" in host.errors[0]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(EDITS | st.sampled_from(["undo", "redo"]), max_size=20))
def test_undo_and_redo_restore_every_kind_of_edit(host, operations):
    document, history, index = host.document, [create_small_study()], 0
    document.reset_study(history[0])
    for operation in operations:
        if operation in ("undo", "redo"):
            getattr(document.undo_stack, operation)()
            index = max(index - 1, 0) if operation == "undo" else min(index + 1, len(history) - 1)
        elif (study := try_apply_edit(history[index], operation)) != history[index]:
            document.apply_edit(study, "Edit")
            history[index + 1 :], index = [study], index + 1
        assert document.study is history[index]
        assert document.is_modified == (history[index] != history[0])
