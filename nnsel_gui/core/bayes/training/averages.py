"""The three averages of the training samples' Bayes factors, with their Monte Carlo errors."""

from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.bayes.training.methods import ARITHMETIC, GEOMETRIC, MEDIAN
from nnsel_gui.core.bayes.training.sampling import BATCH_COUNT

MAX_SAMPLE_WEIGHT = 0.1  # the arithmetic mean is unreliable if one sample has more of its total weight


@dataclass(frozen=True)
class IntrinsicAverages:
    """Averages over `sample_count` training samples.

    Arrays have models on their last axis, and dictionaries are keyed by method id.
    """

    sample_count: int
    log_marginals: dict[str, FloatArray]  # relative to the encompassing model
    # Shape (batches, models), scaled so that the norm of a contrast is its standard error.
    deviations: dict[str, FloatArray]
    effective_sample_size: FloatArray  # of the arithmetic average
    max_sample_weight: FloatArray  # the largest sample's proportion of the arithmetic sum

    def select_models(self, model_indices: IntArray) -> IntrinsicAverages:
        """Select or repeat models.

        Parameters
        ----------
        model_indices : ndarray, shape (models,)
            Indices along the last axis of every array.

        Returns
        -------
        IntrinsicAverages
            The averages of those models.
        """
        return IntrinsicAverages(
            self.sample_count,
            {key: values[model_indices] for key, values in self.log_marginals.items()},
            {key: values[:, model_indices] for key, values in self.deviations.items()},
            self.effective_sample_size[model_indices],
            self.max_sample_weight[model_indices],
        )


def average_bayes_factors(log_factors: FloatArray, is_sampled: bool) -> IntrinsicAverages:
    """Compute the arithmetic mean, geometric mean and median of Bayes factors.

    Parameters
    ----------
    log_factors : ndarray, shape (models, samples)
        Log Bayes factors of the encompassing model over each model.
    is_sampled
        Whether the samples are random draws, which have Monte Carlo errors.

    Returns
    -------
    IntrinsicAverages
        Its `deviations` are empty unless `is_sampled`.
    """
    log_max = log_factors.max(axis=1, keepdims=True)
    factors = np.exp(log_factors - log_max)
    total, sample_count = factors.sum(axis=1), log_factors.shape[1]
    log_marginals = {
        ARITHMETIC.id: -log_max[:, 0] - np.log(total / sample_count),
        GEOMETRIC.id: -log_factors.mean(axis=1),
        MEDIAN.id: -_compute_log_median(log_factors),
    }
    deviations = {}
    if is_sampled:
        batches = {
            ARITHMETIC.id: _split_into_batches(factors).mean(axis=-1) * sample_count / total,
            GEOMETRIC.id: _split_into_batches(log_factors).mean(axis=-1),
            MEDIAN.id: _compute_log_median(_split_into_batches(log_factors)),
        }
        divisor = np.sqrt(BATCH_COUNT * (BATCH_COUNT - 1))
        deviations = {key: (values.mean(axis=0) - values) / divisor for key, values in batches.items()}
    return IntrinsicAverages(sample_count, log_marginals, deviations, total**2 / np.vecdot(factors, factors), 1 / total)


def concatenate_averages(parts: list[IntrinsicAverages]) -> IntrinsicAverages:
    """Concatenate exact averages along the model axis.

    Parameters
    ----------
    parts
        Averages of disjoint groups of models over the same samples.

    Returns
    -------
    IntrinsicAverages
        The averages of all the models, without `deviations`.
    """
    return IntrinsicAverages(
        parts[0].sample_count,
        {key: np.concatenate([p.log_marginals[key] for p in parts]) for key in parts[0].log_marginals},
        {},
        np.concatenate([part.effective_sample_size for part in parts]),
        np.concatenate([part.max_sample_weight for part in parts]),
    )


def _split_into_batches(values: FloatArray) -> FloatArray:
    """Reshape (models, samples) to (batches, models, samples per batch), dropping the remainder."""
    usable_count = values.shape[1] // BATCH_COUNT * BATCH_COUNT
    return values[:, :usable_count].reshape(len(values), -1, BATCH_COUNT).transpose(2, 0, 1)


def _compute_log_median(log_factors: FloatArray) -> FloatArray:
    """Compute log(median(exp(`log_factors`))) along the last axis."""
    middle, is_odd = divmod(log_factors.shape[-1], 2)
    partitioned = np.array(log_factors, order="C")
    partitioned.partition(middle)
    upper = partitioned[..., middle]
    return upper if is_odd else np.logaddexp(upper, partitioned[..., :middle].max(axis=-1)) - np.log(2)
