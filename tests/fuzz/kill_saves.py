"""Kill a process at random moments of its saves and autosaves, and check that the resulting files open.

python -m tests.fuzz.kill_saves [TIMES]
"""

import itertools
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.table import Column, Table
from nnsel_gui.storage import open_project, save_project
from nnsel_gui.storage.recovery import RecoveryStore, SessionSnapshot
from nnsel_gui.study.study import Study

_ROW_COUNT = 200_000


def _build_study(version):
    """Every second version has a new table, whose cell values identify it."""
    table = Table((Column("y", np.full(_ROW_COUNT, float(version // 2))),), str(version // 2))
    return Study(Dataset(table, str(version)))


def _run_save_loop(directory, first_version):
    for version in itertools.count(int(first_version)):
        study = _build_study(version)
        save_project(Path(directory) / "a.nnsel", study)
        run_to_completion(RecoveryStore(Path(directory) / "copy").iter_save_steps(SessionSnapshot(study, {}, None)))
        print(version, flush=True)


def run_kill_trials(directory, trial_count):
    """Report, for each kill, whether it interrupted a file write."""
    rng, interrupted, last_version = random.Random(1), [], -1
    for _ in range(trial_count):
        command = [sys.executable, "-m", "tests.fuzz.kill_saves", str(directory), str(last_version + 3)]
        root = Path(__file__).parents[2]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=root) as process:
            finished = [process.stdout.readline()]
            time.sleep(rng.uniform(0, 0.08))
            process.kill()
            last_version = int([*finished, *process.stdout][-1])
        recovered = run_to_completion(RecoveryStore(directory / "copy").iter_open_steps()).study
        for study in (open_project(directory / "a.nnsel")[0], recovered):
            version = int(study.data.name)
            assert version in (last_version, last_version + 1)
            assert np.array_equal(study.data.table.columns[0].values, np.full(_ROW_COUNT, version // 2))
        partial_files = list(directory.rglob("*.part"))
        interrupted.append(bool(partial_files))
        for partial_file in partial_files:
            partial_file.unlink()
    return interrupted


def main(trial_count=100):
    with tempfile.TemporaryDirectory() as directory:
        interrupted = run_kill_trials(Path(directory), int(trial_count))
    print(f"{len(interrupted)} kills, {sum(interrupted)} of them in mid-write: every file opened whole")


if __name__ == "__main__":
    (_run_save_loop if len(sys.argv) == 3 else main)(*sys.argv[1:])
