"""Finds a group column from the residuals: an exact F test with Bonferroni's correction, then Moulton's factor."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from nnsel_gui.analysis.structure.models import ModelSet
from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.linear_model.dependence import (
    FTest,
    GroupProjector,
    Residuals,
    compute_moulton_factor,
    estimate_intraclass_correlation,
)
from nnsel_gui.data.group_columns import encode_levels, is_identifier_name, is_label_column
from nnsel_gui.data.table import Column
from nnsel_gui.data.time_columns import is_time_name, split_words

MIN_GROUP_COUNT = 8
_ALPHA = 0.05  # over all candidates
_MIN_REPEATED_FRACTION = 0.5  # of the rows, in levels of two or more
_MAX_MISSING_FRACTION = 0.05
_MAX_EXACT_TEST_COUNT = 6
_MIN_MOULTON_FACTOR = 1.15  # a 5% test then rejects 6.8%
# For the variance of any slope, in either direction. A 95% interval then covers 90%, or is a fifth too wide.
_MIN_VARIANCE_RATIO = 1.4
_MEASUREMENT_ALPHA = 0.01
_MAX_SINGLETON_FRACTION = 0.25  # of the levels of a number that is not named as an identifier
_MEASUREMENT_WORDS = frozenset([
    "age", "years", "months", "weeks", "hours", "score", "size", "count", "education", "educ", "experience", "exper",
    "income", "price", "height", "weight", "percent", "rate",
])  # fmt: skip


@dataclass(frozen=True)
class GroupFinding:
    column: Column
    moulton_factor: float  # the largest of the disputed columns'
    variance_ratio: float  # the largest Moulton factor of any slope, or the largest reciprocal of one

    @property
    def needs_adjustment(self) -> bool:
        return self.moulton_factor >= _MIN_MOULTON_FACTOR or self.variance_ratio >= _MIN_VARIANCE_RATIO


def find_group(models: ModelSet, residuals: Residuals, excluded_names: frozenset[str]) -> GroupFinding | None:
    """Find the column whose levels differ significantly in `residuals` and inflate a disputed variance most.

    `residuals` are those of the union of `models`, perhaps after a trend and season.
    """
    screened = []
    for column in _iter_candidates(models, excluded_names):
        codes = encode_levels(column, models.sample.rows)
        sizes = np.bincount(codes)
        repeated = sizes[sizes > 1]
        if len(repeated) < MIN_GROUP_COUNT or repeated.sum() < _MIN_REPEATED_FRACTION * len(codes):
            continue
        if column.kind == "number" and _has_measurement_frequencies(column, sizes):
            continue
        if tested := _select_tested_models(models, residuals, column):
            test = tested[1].screen_factor(GroupProjector(codes, residuals.sqrt_weights))
            screened.append(((test.statistic - 1) * np.sqrt(test.df), column, *tested))
    screened.sort(key=lambda candidate: -candidate[0])
    findings = []
    for _, column, tested_models, tested_residuals in screened[:_MAX_EXACT_TEST_COUNT]:
        groups = GroupProjector(encode_levels(column, models.sample.rows), residuals.sqrt_weights)
        test = tested_residuals.test_factor(groups)
        if test.p_value < _ALPHA / len(screened) and not _is_measurement(models, column, groups, tested_residuals):
            findings.append(_build_finding(column, tested_models, groups, test))
    return max(findings, key=_get_priority, default=None)


def _iter_candidates(models: ModelSet, excluded_names: frozenset[str]) -> Iterator[Column]:
    """Yield the factors, dates and integer codes, but no number that a model uses as a quantity."""
    factor_names = {name for index in models.indices for name in models.get_factor_names(index)}
    for column in models.data.table.columns:
        name = column.name
        if name in excluded_names or name in models.response_names or name == models.data.weights:
            continue
        if column.kind == "factor" and len(column.levels) < MIN_GROUP_COUNT:
            continue
        is_quantity = column.kind == "number" and name in models.predictor_names and name not in factor_names
        if (_has_label_name(column) or not is_quantity) and is_label_column(column):
            missing = column.missing
            if not missing.any() or missing[models.sample.rows].mean() <= _MAX_MISSING_FRACTION:
                yield column


def _select_tested_models(models: ModelSet, residuals: Residuals, column: Column) -> tuple[ModelSet, Residuals] | None:
    """Leave out the models that have `column` as a factor. Return None unless others remain to be compared."""
    indices = [index for index in models.indices if column.name not in models.get_factor_names(index)]
    if len(indices) == len(models.indices):
        return models, residuals
    if len(indices) < 2 or (others := models.select_models(indices)).residuals is None:
        return None
    return others, others.residuals


def _has_label_name(column: Column) -> bool:
    return is_identifier_name(column.name) or is_time_name(column.name)


def _is_measurement(models: ModelSet, column: Column, groups: GroupProjector, residuals: Residuals) -> bool:
    """Return whether the levels' means are a smooth function of a number, as they are of an omitted predictor.

    An identifier's name overrides that, unless the frequencies are smooth too, as those of a family's size are.
    """
    if column.kind != "number" or is_time_name(column.name):
        return False
    if is_identifier_name(column.name) and not _has_smooth_frequencies(np.bincount(groups.codes)):
        return False
    return _is_smooth(groups.project(residuals.values), np.sqrt(groups.sizes))


def _has_measurement_frequencies(column: Column, sizes: IntArray) -> bool:
    """Return whether the levels' `sizes` are those of a count or a rounded measurement, which thin out to a tail."""
    if sizes.max() > sizes.sum() / 2:
        return True
    if _has_label_name(column):
        return False
    if not split_words(column.name).isdisjoint(_MEASUREMENT_WORDS) or np.mean(sizes == 1) > _MAX_SINGLETON_FRACTION:
        return True
    return _has_smooth_frequencies(sizes)


def _has_smooth_frequencies(sizes: IntArray) -> bool:
    return bool(sizes.std() > sizes.mean() / 3) and _is_smooth(np.sqrt(sizes), np.ones(len(sizes)))


def _is_smooth(values: FloatArray, scales: FloatArray) -> bool:
    """Test whether `values` / `scales` follow a quadratic in their index, with weights `scales`²."""
    basis = np.linalg.qr(np.vander(np.linspace(-1, 1, len(values)), 3, increasing=True) * scales[:, None])[0]
    coordinates = values @ basis
    total_ss = float(values @ values - coordinates[0] ** 2)
    unexplained_fraction = max(1 - float(coordinates[1:] @ coordinates[1:]) / total_ss, 0.0) if total_ss > 0 else 1.0
    return bool(scipy.special.betainc((len(values) - 3) / 2, 1, unexplained_fraction) < _MEASUREMENT_ALPHA)


def _build_finding(column: Column, models: ModelSet, groups: GroupProjector, test: FTest) -> GroupFinding:
    correlation = estimate_intraclass_correlation(test, len(groups.codes))
    disputed, shared = (
        np.array([compute_moulton_factor(vector, groups.codes, correlation) for vector in directions] or [1.0])
        for directions in (models.iter_disputed_directions(), models.iter_shared_directions())
    )
    factors = np.maximum(np.r_[disputed, shared], np.finfo(float).eps)
    return GroupFinding(column, float(disputed.max()), float(max(factors.max(), 1 / factors.min())))


def _get_priority(finding: GroupFinding) -> tuple[float, float]:
    """Return a sort key that puts the verdict's level before the other coefficients' intervals."""
    return max(finding.moulton_factor, _MIN_MOULTON_FACTOR), finding.variance_ratio
