from dataclasses import replace

import pytest

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.storage import iter_open_steps, save_project
from nnsel_gui.storage.loading import iter_load_steps
from nnsel_gui.storage.stored_settings import SettingResets, restore_settings
from nnsel_gui.study.settings import SETTINGS
from tests.storage.helpers import PAGE, create_small_study


@pytest.mark.parametrize("value", ["of a later version", "(", None, -1, 1e300, 10**30, [], [[1], None], {"a": {}}])
def test_no_value_of_any_setting_prevents_opening(tmp_path, value):
    study = replace(create_small_study(), settings=dict.fromkeys(SETTINGS, value))
    save_project(path := tmp_path / "a.nnsel", study)
    project = run_to_completion(iter_open_steps(path))
    assert project.study.models == study.models
    assert sorted([*project.study.settings, *project.resets.stored_values]) == sorted(SETTINGS)


def test_only_invalid_values_are_reset():
    valid = {"simulation.draws": 50, "later.key": "kept", "simulation.shown_criterion": "aic"}
    assert restore_settings(valid) == (valid, {})
    invalid = {"simulation.draws": 0, "simulation.shown_criterion": "later"}
    assert restore_settings(invalid) == ({}, invalid)


def test_only_runs_that_read_a_reset_setting_are_outdated(tmp_path):
    invalid = {"simulation.errors": "cauchy"}
    study = replace(create_small_study(), settings=invalid)
    unaffected = next(
        analysis
        for analysis in ANALYSES.values()
        if analysis.requires_manual_start and SETTINGS["simulation.errors"] not in analysis.settings
    )
    pages = {a.id: (a.compute_page_key(study), PAGE) for a in (ANALYSES["simulation"], unaffected)}
    save_project(path := tmp_path / "a.nnsel", study, pages)
    project = run_to_completion(iter_open_steps(path))
    assert project.resets == SettingResets(invalid, ("simulation",))
    assert project.pages[unaffected.id][0] == unaffected.compute_page_key(project.study)
    assert project.pages["simulation"][0] != ANALYSES["simulation"].compute_page_key(project.study)
    assert len(run_to_completion(iter_load_steps(path, {})).notes) == 2
