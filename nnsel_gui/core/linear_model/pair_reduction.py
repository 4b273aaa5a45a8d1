"""Two models on a few coordinates that hold all their fitted vectors, with or without absorbed factors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.linear_model.absorption import AbsorbedSpace
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.fit import Fit

_RANK_TOLERANCE = 1e-10  # on singular values of projections of unit vectors
_MAX_PROJECTION_DEPTH = 3  # Cox's statistic needs P₁P₂P₁y


@dataclass(frozen=True)
class PairReduction:
    """Two models on an orthonormal basis U of d vectors in their union.

    Without absorbed factors, U spans the union. Factors that both models absorb are partialled out of it. Of the
    other factors' span, U holds only what the models' projections of the targets reach, so `bases` reproduce those
    projections exactly but have fewer than p vectors.
    """

    union: Fit
    bases: tuple[FloatArray, ...]  # for each model, orthonormal rows of length d
    targets: tuple[FloatArray, ...]  # for each model, U'z
    compute_row_basis: Callable[[], FloatArray]  # U on the rows; shape (d, n)
    # The number of dimensions, all in one model and orthogonal to the other and to the data, that the last
    # coordinate stands for. Its row in U is 0. With 0, there is no such coordinate.
    aggregated_rank: int = 0
    has_crossed_factors: bool = False  # then `bases` project only the targets, and not simulated responses


def reduce_pair(
    comparison: Comparison, first: int, second: int, extra_targets: Sequence[FloatArray] = ()
) -> PairReduction:
    """Express two models on few coordinates.

    Parameters
    ----------
    comparison
        The fitted models.
    first, second
        The indices of two of them.
    extra_targets
        Further vectors on the weighted rows that the models must project exactly; each of shape (n,).

    Returns
    -------
    PairReduction
        Its union is fitted to the first model's target.
    """
    fits = comparison.fits[first], comparison.fits[second]
    if not any(fit.absorbed for fit in fits):
        reduction = comparison.reduce_models([first, second])
        union, bases = reduction.column_space, tuple(basis.T for basis in reduction.bases)
        return PairReduction(union, bases, tuple(f.coordinates @ union.basis for f in fits), union.compute_row_basis)

    union = comparison.fit_union([first, second])
    smaller, larger = sorted(fits, key=lambda fit: fit.absorbed_rank)
    has_crossed_factors = larger.absorbed_rank < union.absorbed_rank
    common = comparison.factorization if has_crossed_factors else smaller.factorization
    targets = [
        fit.scale * common.norms[index] * common.standardised_columns[index]
        if smaller.has_constant
        else fit.compute_scaled_target()
        for fit in fits
        for index in [common.get_column_index(fit.target)]
    ]
    row_bases, row_basis = [fit.compute_within_basis() for fit in fits], union.compute_within_basis()
    aggregated_rank = 0
    if smaller.absorbed_rank < union.absorbed_rank:
        assert union.absorbed
        extras = [common.absorbed.residualise(vector) if common.absorbed else vector for vector in extra_targets]
        units = np.array([vector / (np.linalg.norm(vector) or 1) for vector in (*targets, *extras)])
        if has_crossed_factors:
            within_bases = row_bases
            for _ in range(_MAX_PROJECTION_DEPTH):
                row_bases = [
                    np.vstack([within, _span_projections(fit.absorbed, units, other)])
                    for fit, within, other in zip(fits, within_bases, row_bases[::-1], strict=True)
                ]
            level_basis = _span_projections(union.absorbed, units, *row_bases)
        else:
            index = fits.index(larger)
            level_basis = _span_projections(larger.absorbed, units, row_bases[1 - index])
            row_bases[index] = np.vstack([row_bases[index], level_basis])
            aggregated_rank = larger.absorbed_rank - smaller.absorbed_rank - len(level_basis)
        row_basis = np.vstack([row_basis, level_basis, np.zeros((min(aggregated_rank, 1), union.n))])
    coordinates = [basis @ row_basis.T for basis in row_bases]
    if aggregated_rank:
        coordinates[index] = np.vstack([coordinates[index], np.eye(len(row_basis))[-1]])
    return PairReduction(
        union,
        tuple(coordinates),
        tuple(row_basis @ target for target in targets),
        lambda: row_basis,
        aggregated_rank,
        has_crossed_factors,
    )


def _span_projections(space: AbsorbedSpace | None, *unit_vectors: FloatArray) -> FloatArray:
    """Return an orthonormal basis, in rows, of the projections of `unit_vectors` on `space`."""
    assert space
    left_vectors, singular_values, _ = np.linalg.svd(space.project_vectors(np.vstack(unit_vectors)).T, False)
    return left_vectors.T[singular_values > _RANK_TOLERANCE]
