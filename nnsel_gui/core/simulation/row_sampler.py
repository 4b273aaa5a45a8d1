"""Replicates of all n rows, for leave-one-out criteria, differing responses and redrawn predictors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.scores import ScoreForm
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.design import Response
from nnsel_gui.core.simulation.experiment import CriterionEvaluator, Experiment
from nnsel_gui.core.simulation.generating_process import GeneratingProcess
from nnsel_gui.core.simulation.predictors import FixedPredictors, Predictors, RandomPredictors
from nnsel_gui.core.simulation.win_counts import get_loss_buffer
from nnsel_gui.i18n import Message


@dataclass(frozen=True)
class _SimulatedTarget:
    """The weighted response of some models, shape (draws, n), on the true response's scale."""

    z: FloatArray  # NaN on a replicate that is outside the response's domain
    tss: FloatArray
    null_rss: FloatArray
    log_scale: FloatArray | float  # the log of the factor applied to the transformed response


class RowSampler:
    """Draws all n rows of each replicate and refits every model.

    Parameters
    ----------
    experiment, process
        The candidates and criteria, and the true model.
    """

    def __init__(self, experiment: Experiment, process: GeneratingProcess) -> None:
        self.experiment, self.process = experiment, process
        self._true_fit = experiment.comparison.fits[process.model_index]
        self.can_tie = not experiment.comparison.has_common_scale  # several losses can be NaN in one replicate
        self._scored_indices = np.unique(np.concatenate([item.model_indices for item in experiment.evaluators]))
        self._forms = {evaluator.form for evaluator in experiment.evaluators}
        self.memory_cost = experiment.n * (4 + (experiment.geometry.d if experiment.design_sampler else 0))
        self.compute_cost = self.memory_cost * (5 + len(self._scored_indices) * len(experiment.evaluators))
        if self.can_tie and self._true_fit.design.response.inverse is None:
            model, response = self._true_fit.name, self._true_fit.design.response.label
            message = Message(t"{model} can't be the true model, because its response {response} has no inverse.")
            raise InputError(message, model=process.model_index)
        sqrt_weights = experiment.comparison.factorization.sqrt_weights
        self._sqrt_weights: FloatArray = np.ones(experiment.n) if sqrt_weights is None else sqrt_weights
        self._fixed_predictors = None if experiment.design_sampler else FixedPredictors(experiment)

    def draw_losses(self, rng: np.random.Generator, draw_count: int, used_count: int) -> Iterator[FloatArray]:
        """Draw a block of replicates and score it under each criterion.

        Parameters
        ----------
        rng, draw_count
            The block's random stream and size.
        used_count
            The number of leading replicates to return, which does not affect their values.

        Yields
        ------
        FloatArray
            For each evaluator, a `get_loss_buffer` array with `used_count` columns, valid until the next is
            yielded.
        """
        predictors = self._fixed_predictors or RandomPredictors(self.experiment, rng, draw_count)
        with np.errstate(all="ignore"):
            losses = self._compute_losses(predictors, self._draw_responses(predictors, rng, draw_count))
        for block in losses:
            buffer = get_loss_buffer(len(block), used_count)
            buffer[: len(block)] = block[:, :used_count]
            yield buffer

    def _draw_responses(self, predictors: Predictors, rng: np.random.Generator, draws: int) -> FloatArray:
        """Draw the true model's weighted response, shape (draws, n)."""
        process = self.process
        coefficients, sigma_ratios = process.draw_coefficients(rng, draws)
        z = process.draw_errors(rng, draws, self.experiment.n)
        if sigma_ratios is not None:
            z *= sigma_ratios[:, None]
        z += predictors.compute_signal(process.model_index, process.mean + (process.loadings @ coefficients).T)
        z *= process.sigma
        return z

    def _compute_losses(self, predictors: Predictors, z: FloatArray) -> list[FloatArray]:
        experiment, evaluators = self.experiment, self.experiment.evaluators
        losses: list[FloatArray] = [np.empty((len(evaluator.model_indices), len(z))) for evaluator in evaluators]
        targets: dict[int, _SimulatedTarget] = {}
        sums = np.empty((4, len(experiment.fits), len(z)))
        rss, tss, null_rss, log_scale = sums
        projections = {}
        for index in self._scored_indices.tolist():
            key = id(experiment.fits[index].target)
            if key not in targets:
                targets[key] = self._build_target(predictors, z, index)
            target = targets[key]
            projections[index], residuals = predictors.fit_responses(index, target.z)
            rss[index] = np.vecdot(residuals, residuals)
            tss[index], null_rss[index], log_scale[index] = target.tss, target.null_rss, target.log_scale
            if ScoreForm.ROWWISE in self._forms:
                rowwise = {"residuals": residuals[None], "leverages": predictors.get_leverages(index)}
                stats = experiment.build_stats(np.array([index]), rss[index, None], **rowwise)
                for evaluator, block in zip(evaluators, losses, strict=True):
                    if evaluator.form is ScoreForm.ROWWISE and evaluator.score_indices[index] >= 0:
                        block[evaluator.score_indices[index]] = evaluator.score.compute_losses(stats)[0]
        overrides: dict = {}
        if ScoreForm.CP in self._forms:
            full_residuals = predictors.compute_encompassing_residuals(next(iter(targets.values())).z)
            residual_df = experiment.n - experiment.geometry.encompassing_p
            overrides["encompassing_mse"] = np.vecdot(full_residuals, full_residuals) / residual_df
        for evaluator, block in zip(evaluators, losses, strict=True):
            if evaluator.form is ScoreForm.COEFFICIENTS:
                block[:] = self._compute_custom_prior_losses(evaluator, rss, log_scale, projections)
            elif evaluator.form is not ScoreForm.ROWWISE:
                indices = evaluator.model_indices
                stats = experiment.build_stats(
                    indices, rss[indices], tss=tss[indices], null_rss=null_rss[indices], **overrides
                )
                block[:] = evaluator.score.compute_losses(stats)
        return losses

    def _compute_custom_prior_losses(
        self, evaluator: CriterionEvaluator, rss: FloatArray, log_scale: FloatArray, projections: dict[int, FloatArray]
    ) -> FloatArray:
        """Score on the scale of the observed fits, on which the priors are specified, and add the log Jacobian."""
        indices, experiment = evaluator.model_indices, self.experiment
        log_ratio = np.log([experiment.fits[index].scale for index in indices])[:, None] - log_scale[indices]
        ratio = np.exp(log_ratio)
        rescaled = tuple(projections[index] * factor[:, None] for index, factor in zip(indices, ratio, strict=True))
        stats = experiment.build_stats(indices, rss[indices] * ratio**2, projections=rescaled)
        return evaluator.score.compute_losses(stats) - experiment.n * log_ratio

    def _build_target(self, predictors: Predictors, z: FloatArray, model_index: int) -> _SimulatedTarget:
        fit, true_fit = self.experiment.fits[model_index], self._true_fit
        sqrt_weights = self._sqrt_weights
        log_scale: FloatArray | float = 0.0
        scale: FloatArray | float = 1.0
        offset = predictors.get_offset(model_index)
        if fit.target is not true_fit.target:
            values: FloatArray = z / sqrt_weights + predictors.get_offset(self.process.model_index)
            if fit.design.response is not true_fit.design.response:
                values, log_scale = _convert_response(values, true_fit.design.response, fit.design.response)
                scale = np.exp(log_scale)[:, None]
            z = (values - offset) * sqrt_weights * scale
        if self._forms.isdisjoint({ScoreForm.NONLINEAR, ScoreForm.LINEAR}):
            return _SimulatedTarget(z, np.ones(len(z)), np.ones(len(z)), log_scale)
        null_rss = _compute_centred_ss(z, sqrt_weights)
        has_offset = fit.design.offset is not None
        tss = _compute_centred_ss(z + offset * sqrt_weights * scale, sqrt_weights) if has_offset else null_rss
        return _SimulatedTarget(z, tss, null_rss, log_scale)


def _convert_response(values: FloatArray, source: Response, destination: Response) -> tuple[FloatArray, FloatArray]:
    """Convert `values` from `source` to `destination`, and return the log scale that gives a unit Jacobian."""
    assert source.inverse and source.derivative and destination.forward and destination.derivative
    y = source.inverse(values)
    ratios = np.broadcast_to(source.derivative(y) / destination.derivative(y), y.shape)
    return destination.forward(y), np.log(np.abs(ratios)).mean(axis=1)


def _compute_centred_ss(z: FloatArray, sqrt_weights: FloatArray) -> FloatArray:
    centred = z - np.outer(z @ sqrt_weights / len(sqrt_weights), sqrt_weights)
    return np.vecdot(centred, centred)
