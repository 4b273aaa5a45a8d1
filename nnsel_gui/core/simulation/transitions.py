"""The Markov chain of a researcher who proposes a rival model, and switches if it scores better on new data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.arrays import BoolArray, FloatArray
from nnsel_gui.core.linear_model.design import Design

_MAX_SQUARINGS = 64
_MAX_HITTING_TIME = 1e12  # larger values are dominated by rounding error, and count as infinite


@dataclass(frozen=True)
class MarkovChain:
    """A chain on the candidates. Its errors are first-order upper bounds, valid under any correlation of the wins."""

    transition_matrix: FloatArray  # from the row's model to the column's
    diagonal_errors: FloatArray  # of the diagonal of `transition_matrix`
    stationary: FloatArray  # the limiting distribution from a uniform initial state
    stationary_errors: FloatArray
    hitting_times: FloatArray  # expected steps to the target; infinite where it may never be reached
    hitting_time_errors: FloatArray

    @property
    def may_never_hit(self) -> BoolArray:
        """Whether the target may never be reached from each model."""
        return np.isinf(self.hitting_times)


def find_neighbour_models(designs: Sequence[Design]) -> BoolArray:
    """Find the pairs of models that differ by one term, counting the intercept as a term.

    Parameters
    ----------
    designs
        The models' designs.

    Returns
    -------
    BoolArray
        Symmetric, shape (model_count, model_count). Models with different responses are not neighbours.
    """
    constant = frozenset[str]()
    keys = [{*(term.components for term in d.terms), *[constant] * d.has_intercept} for d in designs]
    terms = list(set().union(*keys))
    incidence = np.array([[term in model_terms for term in terms] for model_terms in keys], dtype=float)
    responses = np.array([id(design.response) for design in designs])
    return (incidence @ (1 - incidence.T) + (1 - incidence) @ incidence.T == 1) & (responses[:, None] == responses)


def build_markov_chain(wins: FloatArray, errors: FloatArray, adjacency: BoolArray, target: int) -> MarkovChain:
    """Build the chain, with its stationary distribution and hitting times.

    Parameters
    ----------
    wins, errors
        The probability that the row's model beats the column's, and its standard error, shape (model_count,
        model_count).
    adjacency
        The same shape. Proposals are uniform over the true entries of the current model's row.
    target
        The index of the model whose hitting times are computed.

    Returns
    -------
    MarkovChain
        Its vectors have shape (model_count,).
    """
    proposals = adjacency / np.maximum(adjacency.sum(axis=1, keepdims=True), 1)
    matrix = proposals * wins.T
    np.fill_diagonal(matrix, np.maximum(1 - matrix.sum(axis=1), 0))
    transition_errors = proposals * errors
    limit = _compute_limiting_matrix(matrix)
    stationary = limit.mean(axis=0)
    fundamental = np.linalg.inv(np.eye(len(matrix)) - matrix + limit)
    stationary_errors = np.zeros(len(matrix))
    for state in np.flatnonzero(stationary):
        edges = np.flatnonzero(transition_errors[state])
        differences = np.abs(fundamental[edges] - fundamental[state])
        stationary_errors += stationary[state] * transition_errors[state, edges] @ differences
    hitting_times = _compute_hitting_times(matrix, transition_errors, target)
    return MarkovChain(matrix, transition_errors.sum(axis=1), stationary, stationary_errors, *hitting_times)


def _compute_limiting_matrix(matrix: FloatArray) -> FloatArray:
    """Compute the Cesàro limit of the powers of `matrix`, which exists even if the chain is reducible."""
    power = (matrix + np.eye(len(matrix))) / 2
    for _ in range(_MAX_SQUARINGS):
        previous, power = power, power @ power
        power[power < 1e-100] = 0  # subnormal numbers are slow
        power /= power.sum(axis=1, keepdims=True)
        if np.abs(power - previous).max() < 1e-15:
            break
    return np.where(power < 1e-15, 0.0, power)


def _compute_hitting_times(
    matrix: FloatArray, transition_errors: FloatArray, target: int
) -> tuple[FloatArray, FloatArray]:
    is_target = np.arange(len(matrix)) == target
    edges = (matrix > 0) & ~is_target[:, None]
    may_never_hit = _find_reaching_states(edges, ~_find_reaching_states(edges, is_target))
    is_transient = ~may_never_hit & ~is_target
    visits = np.linalg.inv(np.eye(is_transient.sum()) - matrix[np.ix_(is_transient, is_transient)])
    hitting_times, errors = np.zeros((2, len(matrix)))
    hitting_times[is_transient] = visits.sum(axis=1)
    may_never_hit |= is_transient & ~((hitting_times > 0) & (hitting_times < _MAX_HITTING_TIME))
    errors[is_transient] = (
        visits @ (transition_errors * np.abs(hitting_times - hitting_times[:, None])).sum(axis=1)[is_transient]
    )
    return np.where(may_never_hit, np.inf, hitting_times), np.where(is_transient & ~may_never_hit, errors, np.nan)


def _find_reaching_states(edges: BoolArray, targets: BoolArray) -> BoolArray:
    while True:
        expanded = targets | edges[:, targets].any(axis=1)
        if (expanded == targets).all():
            return targets
        targets = expanded
