"""Each replicate is ranked as the Criteria and Bayes factors tabs would rank that data set."""

from dataclasses import replace

import numpy as np
import pytest

from nnsel_gui.analysis.monte_carlo import settings
from nnsel_gui.analysis.monte_carlo.experiment import build_experiment, build_processes
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.criteria.scores import ScoreForm, score_models
from nnsel_gui.core.simulation.predictors import draw_correlated_columns
from nnsel_gui.core.simulation.samplers import create_sampler
from nnsel_gui.study import common_settings as common
from nnsel_gui.study.study import Study
from tests.data.tables import build_dataset

N, DRAWS = 20, 10
ONE_SCALE = ("y ~ x1 + x2", "y ~ x1", "y ~ x1 + x3", "y ~ x1 * x2", "y ~ 0 + x2 + I(x3^2)")
SCALES = ("log(y) ~ x1 + x2", "y ~ x1 + x2", "sqrt(y) ~ x1 + x3", "I(1/y) ~ x1", "log(y) ~ x1")
OFFSETS = ("y ~ x1 + offset(x2/9)", "y ~ x1", "y ~ x3 + offset(x1/9)", "y ~ x1 + x2")


def create_study(data, formulas, scores, custom_prior=False):
    study = Study(data).with_models_added(*formulas).with_setting(settings.CRITERIA, scores)
    study = study.with_setting(settings.ERRORS, "t").with_setting(common.PENALTY, "2 * p * log(n)")
    if custom_prior:
        study = study.with_setting(common.PRIOR_MEANS, "x1=0.3").with_setting(common.PRIOR_D0, 0.1)
    return study


def assert_same_ranking(study, iter_datasets):
    workspace = Workspace(study)
    experiment, (process,) = build_experiment(workspace), build_processes(workspace, [0])
    loss_buffers = create_sampler(experiment, process).draw_losses(np.random.default_rng(3), DRAWS, DRAWS)
    simulated = [buffer.copy() for buffer in loss_buffers]
    for draw, data in enumerate(iter_datasets(experiment, process, np.random.default_rng(3))):
        comparison = Workspace(replace(study, data=data)).comparison
        results = score_models(comparison, experiment.scores, workspace.tuning)
        assert {score.id for score in experiment.unavailable_scores} == {
            key for key in results if results[key].unranked_reason
        }
        for evaluator, losses in zip(experiment.evaluators, simulated, strict=True):
            deltas = results[evaluator.score.id].deltas
            assert np.flatnonzero(~np.isnan(deltas)).tolist() == evaluator.model_indices.tolist()
            draw_losses = losses[: len(evaluator.model_indices), draw]
            assert draw_losses.argsort().tolist() == deltas[evaluator.model_indices].argsort().tolist()
            if evaluator.rss_weights is None and evaluator.score.is_scale_comparable:
                assert draw_losses - draw_losses.min() == pytest.approx(deltas[evaluator.model_indices], abs=1e-6)


@pytest.mark.parametrize("custom_prior", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("formulas", "reduced"), [(ONE_SCALE, True), (ONE_SCALE, False), (SCALES, False), (OFFSETS, False)]
)
def test_simulated_ranking_matches_refit_with_observed_predictors(formulas, reduced, weighted, custom_prior):
    rng = np.random.default_rng(0)
    columns = dict(zip(("x1", "x2", "x3"), rng.standard_normal((3, N)), strict=True))
    columns |= {"y": np.exp(2 + 0.1 * columns["x1"] + 0.1 * rng.standard_normal(N))}
    columns |= {"w": rng.uniform(0.5, 2, N)}
    weights = "w" if weighted else None
    scores = [k for k, s in settings.SCORES.items() if not (reduced and s.form is ScoreForm.ROWWISE)]

    def iter_datasets(experiment, process, rng):
        assert experiment.needs_rows != reduced
        fit = experiment.fits[0]
        root_weights = np.sqrt(columns["w"] / columns["w"].mean()) if weighted else 1
        mean = fit.coefficients @ [np.ones(N), *fit.design.columns]
        mean += 0 if fit.design.offset is None else fit.design.offset
        for errors in process.draw_errors(rng, DRAWS, N).copy():
            y = fit.design.response.inverse(mean + process.sigma * errors / root_weights)
            yield build_dataset(**columns | {"y": y}).with_weights(weights)

    data = build_dataset(**columns).with_weights(weights)
    assert_same_ranking(create_study(data, formulas, scores, custom_prior), iter_datasets)


@pytest.mark.parametrize(("formulas", "x2_slope"), [((*ONE_SCALE, "y ~ poly(x1, 3)"), 0.3), (OFFSETS, 1 / 9)])
def test_simulated_ranking_matches_refit_with_redrawn_predictors(formulas, x2_slope):
    def iter_datasets(experiment, process, rng):
        predictors = draw_correlated_columns(rng, 3, N, 0.2, DRAWS).reshape(3, DRAWS, N)
        for index, errors in enumerate(process.draw_errors(rng, DRAWS, N).copy()):
            x1, x2, x3 = predictors[:, index]
            yield build_dataset(x1=x1, x2=x2, x3=x3, y=0.3 * x1 + x2_slope * x2 + errors)

    study = create_study(None, formulas, list(settings.SCORES))
    study = study.with_setting(settings.ROWS, N).with_setting(settings.REDRAW, True)
    assert_same_ranking(study, iter_datasets)
