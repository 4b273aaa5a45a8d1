"""The claims in the lessons' answers hold for the pages that the lessons show."""

import numpy as np
import pytest
from scipy.stats import chi2

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.analysis.selection import get_default_methods
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.presentation.execution import run_analyses
from nnsel_gui.presentation.lessons import load_lessons
from nnsel_gui.study.examples import load_examples


def run_lesson_step(lesson, step):
    step = load_lessons()[lesson - 1].steps[step - 1]
    return run_to_completion(run_analyses(Workspace(step.build_study(), get_default_methods()), [ANALYSES[step.show]]))


def get_selection_rates(lesson, step):
    return {run["criterion"]: run["selected"] for run in run_lesson_step(lesson, step).json["runs"]}


def test_there_are_five_lessons_with_an_answer_to_every_question():
    assert len(load_lessons()) == 5
    steps = [step for lesson in load_lessons() for step in lesson.steps]
    assert all(step.question and step.answer and step.show in ANALYSES for step in steps)
    assert all(step.build_study().models for step in steps)


@pytest.mark.parametrize("example", load_examples().values(), ids=load_examples())
def test_example_has_multiple_models_and_a_citation(example):
    assert len(Workspace(example.load_study()).comparison.fits) > 1
    assert any(character.isdigit() for character in str(example.credit))


def test_r_squared():
    criteria = run_lesson_step(1, 2).json["criteria"]
    assert np.argsort(criteria["r2"]).tolist() == [0, 1, 2]
    assert criteria["press"][2] > 200 * criteria["press"][0]
    assert np.argmin(criteria["aic"]) == np.argmin(criteria["bic"]) == 0
    selected = get_selection_rates(1, 4)
    assert selected["r2"][0] == 0
    assert 0.5 < selected["adj_r2"][0] < 0.65
    assert selected["bic"][0] > 0.93


def test_aic_and_bic():
    small_sample, large_sample = get_selection_rates(2, 1), get_selection_rates(2, 2)
    assert small_sample["aic"][1] > small_sample["bic"][1]
    assert small_sample["bic"][0] > 0.5
    assert large_sample["aic"][2] == pytest.approx(chi2.sf(2, 1), abs=0.005)
    assert large_sample["bic"][1] > 0.99


@pytest.mark.parametrize(
    ("step", "verdict"), [(1, "B is rejected"), (2, "A is rejected"), (3, "Neither "), (4, "Both ")]
)
def test_the_four_verdicts(step, verdict):
    assert str(run_lesson_step(3, step).report.sections[0].page.blocks[0].text).startswith(verdict)


def test_vague_priors():
    informative, vague = (np.diff(run_lesson_step(4, step).json["log_evidence"]["g_prior"]) for step in (1, 2))
    assert informative > np.log(150)
    assert vague < -np.log(100)
