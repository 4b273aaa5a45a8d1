"""Absorbed factors against their dummies, on small random designs."""

from dataclasses import replace

import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose

from nnsel_gui.core.linear_model import schur_complement
from nnsel_gui.core.linear_model.absorption import AbsorbedSpace
from nnsel_gui.core.linear_model.comparison import Comparison, Nesting
from nnsel_gui.core.linear_model.design import Factor, Response, RowSubsetter
from nnsel_gui.core.linear_model.diagnostics import VarianceInflation
from nnsel_gui.core.linear_model.fit import DummiesRequiredError
from tests.core.absorbed_designs import build_design, build_dummies, build_factors, expand_design

ROW_COUNT = 120
FACTOR_SETS = [
    ("unit",),
    ("unit", "period"),
    ("unit", "sector"),
    ("unit", "island"),
    ("unit", "sparse"),
    ("unit", "period", "era"),
    ("age", "period", "cohort"),
    ("unit", "period", "island", "sector", "sparse"),
]


@pytest.fixture(params=["cholesky", "conjugate_gradients", "trial"])
def solver(request, monkeypatch):
    if request.param == "conjugate_gradients":
        monkeypatch.setattr(schur_complement, "MAX_FACTORISED_LEVELS", 0)
    if request.param == "trial":  # it converges on some designs, and falls back to Cholesky's method on others
        monkeypatch.setattr(schur_complement, "_MIN_TRIAL_OPERATION_COUNT", 0)
        monkeypatch.setattr(schur_complement, "_TRIAL_ITERATION_COUNT", 12)
        monkeypatch.setattr(schur_complement, "_EDGES_PER_LEVEL", 2)
    monkeypatch.setattr(schur_complement, "_CHUNK_ELEMENT_COUNT", 100)
    return request.param


@pytest.mark.parametrize("labels", FACTOR_SETS, ids="+".join)
@pytest.mark.parametrize("seed", range(2))
def test_absorbed_fit_equals_the_fit_with_dummies(labels, seed, solver):
    rng = np.random.default_rng(seed)
    factors = list(map(build_factors(rng, ROW_COUNT).get, labels))
    weights = rng.lognormal(size=ROW_COUNT) if seed % 2 else None
    level_effects = sum(rng.normal(size=factor.level_count)[factor.codes] for factor in factors)
    x, z = rng.normal(size=(2, ROW_COUNT)) + level_effects
    columns = [x + 1e3, level_effects, z * 1e-20, x - 2 * level_effects]  # the second and the last are aliased
    design = build_design(Response("y", x + level_effects + rng.normal(size=ROW_COUNT)), columns, factors)
    fit, expected = (Comparison([model], weights).fits[0] for model in (design, expand_design(design)))

    assert (fit.p, fit.labels, fit.aliased_labels) == (expected.p, ("x0", "x2"), ("x1", "x3"))
    assert_allclose([fit.rss, fit.tss, fit.null_rss], [expected.rss, expected.tss, expected.null_rss], rtol=1e-10)
    assert_allclose(fit.coefficients, expected.coefficients[-2:], rtol=1e-9)
    assert_allclose(fit.standard_errors, expected.standard_errors[-2:], rtol=1e-9)
    assert_allclose(fit.compute_fitted_response(), expected.compute_fitted_response(), atol=1e-9)
    assert_allclose(fit.compute_scaled_target(), expected.compute_scaled_target(), atol=1e-9)
    vifs = [list(VarianceInflation(model).by_term.values())[-2:] for model in (fit, expected)]
    assert_allclose(*vifs, rtol=1e-8)
    vectors, basis = rng.normal(size=(2, 3, ROW_COUNT)), expected.compute_row_basis()
    assert_allclose(fit.residualise(vectors), vectors - vectors @ basis.T @ basis, atol=1e-9)
    matrix = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(ROW_COUNT, ROW_COUNT))
    if fit.has_leverages:
        product, within = basis.T @ basis @ matrix, fit.compute_within_basis()
        assert_allclose(fit.compute_leverages(), np.sum(basis**2, axis=0), atol=1e-9)
        assert_allclose(fit.compute_traces(matrix), [np.trace(product), np.trace(product @ product)], rtol=1e-9)
        is_included = rng.random(ROW_COUNT - 1) < 0.8
        expected_sum = np.diag(basis.T @ basis, 1) @ is_included - np.vdot(within[:, 1:] * is_included, within[:, :-1])
        assert_allclose(fit.absorbed.sum_adjacent_entries(is_included), expected_sum, atol=1e-9)
    else:
        assert solver == "conjugate_gradients"
        assert np.isnan([*fit.compute_leverages(), *fit.compute_traces(matrix)]).all()


@pytest.mark.parametrize("labels", FACTOR_SETS, ids="+".join)
def test_new_rows_are_estimable_just_in_the_row_space_of_the_dummies(labels, solver):
    rng = np.random.default_rng(1)
    weights = rng.lognormal(size=ROW_COUNT)
    space = AbsorbedSpace(map(build_factors(rng, ROW_COUNT).get, labels), weights)
    codes = [np.append(factor.codes[:20], rng.integers(factor.level_count, size=60)) for factor in space.factors]
    new_factors = [replace(factor, codes=values) for factor, values in zip(space.factors, codes, strict=True)]
    dummies, new_dummies = np.array(build_dummies(space.factors)), np.array(build_dummies(new_factors))
    gram = dummies * weights @ dummies.T
    solutions = np.linalg.pinv(gram, 1e-10, hermitian=True) @ new_dummies
    is_estimable = np.abs(gram @ solutions - new_dummies).max(axis=0) < 1e-8

    assert space.find_estimable_rows(codes).tolist() == is_estimable.tolist()
    expected = np.vecdot(solutions, new_dummies, axis=0)
    assert_allclose(space.compute_effect_variances(codes)[is_estimable], expected[is_estimable], rtol=1e-8)


def test_nesting_and_equivalence_equal_those_with_dummies(solver):
    rng = np.random.default_rng(2)
    factors, (x, z, y) = build_factors(rng, ROW_COUNT), rng.normal(size=(3, ROW_COUNT))
    response = Response("y", y)
    designs = [
        build_design(response, columns, [factors[label] for label in labels])
        for columns in ([], [x], [z])
        for labels in [(), ("sector",), ("period",), *FACTOR_SETS[:3]]
    ]
    designs += [expand_design(designs[-1]), replace(designs[9], offset=2 * x), replace(designs[9], offset=z)]
    comparison = Comparison(designs)
    expected = Comparison(list(map(expand_design, designs)))

    pairs = [(first, second) for first in range(len(designs)) for second in range(first)]
    relations = [comparison.get_nesting(*pair) for pair in pairs]
    assert relations == [expected.get_nesting(*pair) for pair in pairs]
    assert set(relations) == set(Nesting)
    assert comparison.equivalent_model_indices == expected.equivalent_model_indices
    assert comparison.encompassing_fit.p == expected.encompassing_fit.p
    assert_allclose(comparison.encompassing_fit.rss, expected.encompassing_fit.rss, rtol=1e-10)


def test_a_sum_of_level_effects_is_an_exact_fit(solver):
    rng = np.random.default_rng(3)
    factors, x = list(map(build_factors(rng, ROW_COUNT).get, ("unit", "period"))), rng.normal(size=ROW_COUNT)
    y = 3 * x + sum(rng.normal(size=factor.level_count)[factor.codes] for factor in factors)
    exact, inexact = (
        Comparison([build_design(Response("y", values), [x], factors)]).fits[0]
        for values in (y, y + 1e-8 * rng.normal(size=ROW_COUNT))
    )
    assert exact.is_perfect and not inexact.is_perfect


def test_a_chain_of_levels_has_its_exact_rank(solver):
    steps = np.arange(1_000).repeat(2)
    factors = [Factor("worker", steps // 2, 500), Factor("firm", (steps + 1) // 2, 501)]
    space, vector = AbsorbedSpace(factors, None), np.random.default_rng(4).normal(size=len(steps))
    assert space.rank == 1_000  # the graph is a path, so each pair of rows has its own mean
    assert_allclose(space.project_vectors(vector), vector.reshape(-1, 2).mean(axis=1).repeat(2), atol=1e-9)


def test_selected_rows_keep_their_absorbed_factors():
    rng = np.random.default_rng(5)
    x, y = rng.normal(size=(2, ROW_COUNT))
    design = build_design(Response("y", y), [x], list(map(build_factors(rng, ROW_COUNT).get, ("unit", "period"))))
    subsetter = RowSubsetter(slice(50))
    fit, expected = (Comparison([subsetter.subset_design(d)]).fits[0] for d in (design, expand_design(design)))
    assert fit.p == expected.p
    assert_allclose(fit.rss, expected.rss, rtol=1e-10)


def test_a_complete_basis_of_an_absorbed_fit_is_refused():
    rng = np.random.default_rng(6)
    x, y = rng.normal(size=(2, ROW_COUNT))
    comparison = Comparison([build_design(Response("y", y), [x], [build_factors(rng, ROW_COUNT)["unit"]])])
    for name in ("basis", "coordinates", "residual_coordinates"):
        with pytest.raises(DummiesRequiredError):
            getattr(comparison.fits[0], name)
    for compute in (comparison.fits[0].compute_row_basis, lambda: comparison.reduce_models([0])):
        with pytest.raises(DummiesRequiredError):
            compute()
