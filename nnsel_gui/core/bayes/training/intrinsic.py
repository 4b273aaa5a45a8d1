"""Berger and Pericchi's intrinsic Bayes factors, each model against the encompassing one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.bayes.training import sampling
from nnsel_gui.core.bayes.training.averages import IntrinsicAverages, average_bayes_factors, concatenate_averages
from nnsel_gui.core.bayes.training.gram_matrices import GramBatch, Subspace
from nnsel_gui.core.bayes.training.space import TrainingSpace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.integrals import compute_log_integral
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message

type SamplingScheme = Literal["enumerated", "independent", "chained"]
DEFAULT_DRAWS = 20_000
MIN_DRAWS = 100
_MAX_STORED_VALUES = 50_000_000  # the median needs every model's value on every sample
_MODEL_BATCH_SIZE = 32
_CHECKPOINT_RATIO = 1.3  # between the sample counts of successive entries in `history`
_TIME_BUDGET_NS = 2e9  # compared with a cost estimate, so results don't depend on the machine


@dataclass(frozen=True)
class IntrinsicResult:
    """The intrinsic Bayes factors, and how their training samples were selected."""

    sampling_scheme: SamplingScheme
    history: tuple[IntrinsicAverages, ...]  # at increasing sample counts
    encompassing_labels: tuple[str, ...]
    sample_size: int  # the rows in each training sample
    candidate_count: int  # the number of possible samples, proper or not

    @property
    def averages(self) -> IntrinsicAverages:
        """The averages over all samples so far."""
        return self.history[-1]


class _BayesFactorEvaluator:
    """Computes partial log Bayes factors of the encompassing model over each of `fits`."""

    def __init__(self, space: TrainingSpace, fits: Sequence[Fit]) -> None:
        self._space, self._fits = space, [space.encompassing_fit, *fits]
        self.subspaces = [Subspace.from_basis(space.project_basis(f), space.project_residual(f)) for f in self._fits]
        # The value of log I(1) − log I(1; l) when X(l)'X(l) = I and RSS(l) = RSS.
        p, rss = np.array([(fit.p, fit.rss) for fit in self._fits]).T
        self._constants = compute_log_integral(space.n, p, rss) - compute_log_integral(space.sample_size, p, rss)

    def evaluate_samples(self, samples: IntArray) -> FloatArray:
        """Map row indices of shape (samples, rows) to log Bayes factors of shape (models, proper samples)."""
        if not len(samples):
            return np.empty((len(self._fits) - 1, 0))
        grams = GramBatch(self._space.basis, samples)
        log_marginals = np.empty((len(self._fits), np.count_nonzero(grams.is_proper)))
        for index, (fit, subspace) in enumerate(zip(self._fits, self.subspaces, strict=True)):
            log_det, log_rss = grams.compute_log_det_and_rss(subspace)
            log_marginals[index] = self._constants[index] + (log_det + (self._space.sample_size - fit.p) * log_rss) / 2
        return log_marginals[0] - log_marginals[1:]


def enumerate_intrinsic(space: TrainingSpace) -> Iterator[Step[IntrinsicResult]]:
    """Average over every proper minimal training sample.

    Parameters
    ----------
    space
        The encompassing model's basis and the candidate models.

    Yields
    ------
    Step[IntrinsicResult]
        Only the last step has a result.
    """
    starts = range(0, len(space.fits), _MODEL_BATCH_SIZE)
    parts, completed = [], 0
    for start in starts:
        evaluator, blocks = _BayesFactorEvaluator(space, space.fits[start : start + _MODEL_BATCH_SIZE]), []
        for samples in space.iter_all_samples():
            blocks.append(evaluator.evaluate_samples(samples))
            completed += len(samples)
            yield Step(None, completed // len(starts), space.sample_count, Message("Averaging training samples"))
        parts.append(average_bayes_factors(np.hstack(blocks), is_sampled=False))
    yield Step(_build_result(space, "enumerated", [concatenate_averages(parts).select_models(space.fit_indices)]))


class IntrinsicSampler:
    """Averages over random training samples. It stores its draws, so a longer run resumes a shorter one.

    Parameters
    ----------
    space
        The encompassing model's basis and the candidate models.
    seed
        The seed of the random streams.
    """

    def __init__(self, space: TrainingSpace, seed: int) -> None:
        self._space, self._evaluator = space, _BayesFactorEvaluator(space, space.fits)
        self._uses_mcmc = sampling.are_proper_samples_rare(space, seed)
        iter_samples = sampling.iter_mcmc_samples if self._uses_mcmc else sampling.iter_independent_samples
        self._sample_blocks = iter_samples(space, seed)
        self._blocks: list[FloatArray] = []
        self._draw_count = 0
        self._averages: dict[int, IntrinsicAverages] = {}

    @property
    def default_draws(self) -> int:
        """`DEFAULT_DRAWS`, reduced to as few as 1,000 if the estimated time exceeds `_TIME_BUDGET_NS`."""
        size = self._space.sample_size
        widths = np.array([len(subspace.directions) for subspace in self._evaluator.subspaces])
        nanoseconds = size**3 * (1 + self._uses_mcmc) / 2 + (widths * size * (size + widths)).sum() / 12
        thousands = int(_TIME_BUDGET_NS / nanoseconds / 1000)
        return min(DEFAULT_DRAWS, 1000 * max(1, thousands))

    def iter_steps(self, draws: int) -> Iterator[Step[IntrinsicResult]]:
        """Draw and average training samples.

        Parameters
        ----------
        draws
            The total number of proper samples, including those already drawn.

        Yields
        ------
        Step[IntrinsicResult]
            The result at the latest checkpoint, or None before the first.
        """
        model_count = len(self._space.fits)
        if draws > (limit := _MAX_STORED_VALUES // model_count):
            raise InputError(Message(t"With {model_count} models, at most {limit} training samples can be drawn."))
        activity, history, result = Message("Drawing training samples"), [], None
        for checkpoint in _iter_checkpoints(draws):
            while self._draw_count < checkpoint:
                self._blocks.append(self._evaluator.evaluate_samples(next(self._sample_blocks)))
                self._draw_count += self._blocks[-1].shape[1]
                yield Step(result, min(self._draw_count, draws), draws, activity)
            history.append(self._compute_averages(checkpoint))
            result = _build_result(self._space, "chained" if self._uses_mcmc else "independent", history)
            yield Step(result, min(self._draw_count, draws), draws, activity)

    def _compute_averages(self, draws: int) -> IntrinsicAverages:
        if draws not in self._averages:
            if len(self._blocks) > 1:
                self._blocks = [np.hstack(self._blocks)]
            averages = average_bayes_factors(self._blocks[0][:, :draws], is_sampled=True)
            self._averages[draws] = averages.select_models(self._space.fit_indices)
        return self._averages[draws]


def _build_result(space: TrainingSpace, scheme: SamplingScheme, history: list[IntrinsicAverages]) -> IntrinsicResult:
    return IntrinsicResult(scheme, tuple(history), space.encompassing_fit.labels, space.sample_size, space.sample_count)


def _iter_checkpoints(draws: int) -> Iterator[int]:
    checkpoint = 2 * sampling.BATCH_COUNT
    while checkpoint * 1.1 < draws:
        yield checkpoint
        checkpoint = sampling.BATCH_COUNT * int(np.ceil(checkpoint * _CHECKPOINT_RATIO / sampling.BATCH_COUNT))
    yield draws
