"""Undo, Redo and stopping a restarted run all preserve earlier results."""

import itertools
import time
from dataclasses import replace

import pytest

from nnsel_gui.analysis.monte_carlo.settings import DRAWS
from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.core.progress import Step, run_to_completion
from nnsel_gui.storage import open_project
from nnsel_gui.ui.self_test import wait_until_idle
from tests.ui.helpers import click_button, enter_text, open_analysis, trigger_command

SIMULATION = ANALYSES["simulation"]


def run_simulation(window, draw_count):
    view = open_analysis(window, SIMULATION.id)
    enter_text(view.form.controls[DRAWS.key].field, str(draw_count))
    wait_until_idle(window)
    click_button(view.start_button)
    wait_until_idle(window)
    return window.workbench.runs.get_page(SIMULATION)


def apply_history_command(window, command):
    trigger_command(window, "Edit", command)
    wait_until_idle(window)
    return window.workbench.runs.get_page(SIMULATION)


def test_undo_restores_the_run_of_a_reopened_project(window, project_path):
    run_simulation(window, 20)
    trigger_command(window, "File", "Save")
    wait_until_idle(window)
    window.files.open_file(project_path)
    wait_until_idle(window)
    saved_page = window.workbench.runs.get_page(SIMULATION)
    assert saved_page is not None
    later_page = run_simulation(window, 30)
    assert apply_history_command(window, "Undo") is saved_page
    assert not window.document.is_modified
    trigger_command(window, "File", "Save")
    wait_until_idle(window)
    study, pages = open_project(project_path)
    assert pages[SIMULATION.id][0] == SIMULATION.compute_page_key(study)
    assert apply_history_command(window, "Redo") is later_page


def test_undo_and_redo_restore_more_runs_than_the_result_cache_holds(window, project_path):
    page_ids = [id(run_simulation(window, draw_count)) for draw_count in range(20, 30)]
    assert [id(apply_history_command(window, "Undo")) for _ in range(9)] == page_ids[-2::-1]
    assert [id(apply_history_command(window, "Redo")) for _ in range(9)] == page_ids[1:]


def stop_run_after(window, qtbot, completed_count):
    """Start a simulation that stalls at `completed_count`, stop it, and return its page and the final page."""

    def iter_steps(workspace):
        state = run_to_completion(SIMULATION.iter_steps(workspace))
        for step in itertools.repeat(Step(state, completed_count, 100)):
            time.sleep(0.001)
            yield step

    runs = window.workbench.runs
    runs.start_run(analysis := replace(SIMULATION, iter_steps=iter_steps))
    runs.set_active_analysis(analysis)
    run = runs.get_run(analysis)
    qtbot.waitUntil(lambda: run.page is not None, timeout=30_000)
    run.job.stop()
    wait_until_idle(window)
    page = runs.get_page(SIMULATION)
    assert window.document.saved_pages[SIMULATION.id][1] is page
    return run.page, page


def test_stopping_a_restarted_run_keeps_the_finished_result(window, project_path, qtbot):
    finished_page = run_simulation(window, 20)
    assert stop_run_after(window, qtbot, 50)[1] is finished_page
    assert window.workbench.results.view.page_view.page is finished_page


def test_stopping_a_restarted_run_keeps_the_result_with_more_draws(window, project_path, qtbot):
    open_analysis(window, SIMULATION.id)
    first_page, _ = stop_run_after(window, qtbot, 50)
    assert stop_run_after(window, qtbot, 10)[1] is first_page
    longer_page, page = stop_run_after(window, qtbot, 60)
    assert page is longer_page is not first_page


@pytest.mark.parametrize(("answer", "is_replaced"), [("Keep the saved result", False), ("Replace", True)])
def test_a_stopped_run_replaces_a_reopened_result_only_after_confirmation(
    window, project_path, qtbot, answers, answer, is_replaced
):
    run_simulation(window, 20)
    trigger_command(window, "File", "Save")
    wait_until_idle(window)
    window.files.open_file(project_path)
    wait_until_idle(window)
    saved_page = window.workbench.runs.get_page(SIMULATION)
    answers.append(answer)
    partial_page, page = stop_run_after(window, qtbot, 50)
    assert page is (partial_page if is_replaced else saved_page)
    assert window.document.is_modified == is_replaced
