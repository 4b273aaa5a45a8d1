from dataclasses import replace

from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.storage.recovery import RecoveryStore, SessionSnapshot
from tests.fuzz.kill_saves import run_kill_trials
from tests.storage.helpers import PAGE, create_small_study, to_comparable
from tests.support import INPUTS_DIRECTORY, load_study


def test_edit_does_not_rewrite_table_file(tmp_path):
    store, study = RecoveryStore(tmp_path / "copy"), create_small_study()
    run_to_completion(store.iter_save_steps(SessionSnapshot(study, {}, None)))
    (table,) = store.directory.glob("table-*")
    original_stat = table.stat()
    study = replace(study, data=study.data.with_cell("x", 0, 9.0)).with_models_added("y ~ x")
    run_to_completion(store.iter_save_steps(SessionSnapshot(study, {"a": ("key", PAGE)}, tmp_path / "a.nnsel")))
    assert (table.stat().st_ino, table.stat().st_mtime_ns) == (original_stat.st_ino, original_stat.st_mtime_ns)
    snapshot = run_to_completion(store.iter_open_steps())
    assert (snapshot.study, snapshot.project_path) == (study, tmp_path / "a.nnsel")
    assert to_comparable(snapshot.pages["a"][1]) == to_comparable(PAGE)


def test_snapshot_is_replaced_atomically(tmp_path):
    store, old, new = (RecoveryStore(tmp_path), create_small_study(), load_study(INPUTS_DIRECTORY / "plain.csv"))
    run_to_completion(store.iter_save_steps(SessionSnapshot(old, {}, None)))
    observed = [
        run_to_completion(store.iter_open_steps()).study for _ in store.iter_save_steps(SessionSnapshot(new, {}, None))
    ]
    assert observed == [old] * (len(observed) - 2) + [new] * 2  # after the replacement, and after the clean-up
    assert len(list(tmp_path.iterdir())) == 2


def test_killed_process_leaves_valid_files(tmp_path):
    assert len(run_kill_trials(tmp_path, trial_count=3)) == 3
