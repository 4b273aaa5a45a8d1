"""The search against brute force: a separate least-squares fit of every subset."""

import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nnsel_gui.core.bayes.marginal_likelihood import fractional, g_prior, jzs
from nnsel_gui.core.criteria.definitions import adj_r2, aicc, bic, cp, custom, press
from nnsel_gui.core.criteria.scores import FitStatistics, Hyperparameters, Score
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import Design, Response, Term
from nnsel_gui.core.methods import get_methods_of_type
from nnsel_gui.core.model_search import branch_and_bound, exhaustive, inverse_gram
from nnsel_gui.core.model_search.ranking import SEARCHABLE_FORMS, get_log_marginal_scale
from nnsel_gui.core.model_search.search import search_subsets
from nnsel_gui.core.model_search.space import SearchSpace
from nnsel_gui.core.progress import run_to_completion

HYPERPARAMETERS = Hyperparameters(penalty=lambda n, k, p: 3 * k + 4 * (k % 2))
SCORES = [s for s in get_methods_of_type(Score).values() if s.get_form(HYPERPARAMETERS) in SEARCHABLE_FORMS]


class SearchProblem:
    """`blocks` holds each term's columns. Terms are labelled by their indices."""

    def __init__(self, y, blocks, weights=None, intercept=True, forced=(), dependencies=None, max_terms=None):
        self.y, self.blocks = y, [np.reshape(block, (len(y), -1)) for block in blocks]
        self.weights, self.intercept = weights, intercept
        self.forced, self.dependencies, self.max_terms = set(forced), dependencies or {}, max_terms
        self.starts = np.cumsum([1, *(block.shape[1] for block in self.blocks)])

    def build_space(self, transform=lambda columns: columns):
        columns = tuple(transform(np.hstack(self.blocks)).T.copy())
        terms = tuple(
            Term(str(index), tuple(range(start - 1, end - 1)), frozenset())
            for index, (start, end) in enumerate(zip(self.starts, self.starts[1:], strict=False))
        )
        labels = tuple(f"x{index}" for index in range(len(columns)))
        design = Design("full", Response("y", self.y), columns, labels, self.intercept, terms)
        dependencies = {str(term): [str(parent) for parent in parents] for term, parents in self.dependencies.items()}
        forced = [str(term) for term in self.forced]
        return SearchSpace(Comparison([design], self.weights), forced, dependencies, self.max_terms)

    def enumerate_subsets(self):
        allowed = [
            set(terms)
            for size in range(len(self.blocks) + 1)
            for terms in combinations(range(len(self.blocks)), size)
            if self.forced <= set(terms)
            and all(parent in terms for term in terms for parent in self.dependencies.get(term, ()))
        ]
        required = allowed[0]
        max_terms = len(self.blocks) if self.max_terms is None else self.max_terms
        return required, [terms for terms in allowed if len(terms - required) <= max_terms]

    def fit_subset(self, terms):
        """Return the rank, the RSS, and each coefficient's estimate and variance."""
        n = len(self.y)
        sqrt_weights = np.ones(n) if self.weights is None else np.sqrt(self.weights / self.weights.mean())
        indices = [0] * self.intercept + [
            index for term in sorted(terms) for index in range(*self.starts[term : term + 2])
        ]
        x = (np.hstack([np.ones((n, 1)), *self.blocks]) * sqrt_weights[:, None])[:, indices]
        pseudoinverse = np.linalg.pinv(x, rtol=1e-11)
        rank, residuals = round(np.vdot(pseudoinverse.T, x)), sqrt_weights * self.y
        for _ in range(2):
            residuals = residuals - x @ (pseudoinverse @ residuals)
        rss, moments = residuals @ residuals, np.zeros((2, self.starts[-1]))
        variances = np.square(pseudoinverse).sum(axis=1) * rss / max(n - rank, 1)
        moments[:, indices] = pseudoinverse @ (sqrt_weights * self.y), variances
        return rank, rss, moments


def assert_matches_brute_force(problem, score=bic, prior="beta-binomial", space=None, rtol=1e-8):
    space = space or problem.build_space()
    required, subsets = problem.enumerate_subsets()
    p, rss, moments = map(np.array, zip(*map(problem.fit_subset, subsets), strict=True))
    full_p, full_rss, _ = problem.fit_subset(range(len(problem.blocks)))
    n = len(problem.y)
    centred = problem.y - np.average(problem.y, weights=problem.weights)
    stats = FitStatistics(
        n, p, rss, n * np.average(centred**2, weights=problem.weights), space.max_p, HYPERPARAMETERS,
        encompassing_mse=full_rss / max(n - full_p, 1), half_log_weight_sum=space.half_log_weight_sum,
    )  # fmt: skip
    values = score.compute_values(stats)
    expected = values[np.argsort(-values if score.higher_is_better else values)][:7]
    for model_prior in (None, prior):
        result = run_to_completion(search_subsets(space, score, HYPERPARAMETERS, 7, model_prior))
        term_sets = [{int(t.label) for t in space.get_terms(subset)} for subset in result.subsets]
        indices = [subsets.index(terms) for terms in term_sets]
        assert len(set(indices)) == len(indices)
        assert_allclose(values[indices], expected[np.isfinite(expected)], rtol=rtol, atol=1e-10)
        assert_allclose(score.compute_values(result.stats), values[indices], rtol=rtol, atol=1e-10)

    weighting_score = score if get_log_marginal_scale(score) else bic
    log_weights = weighting_score.compute_values(stats) * (1 if weighting_score.higher_is_better else -0.5)
    free = [term for term in range(len(problem.blocks)) if term not in required]
    if prior == "beta-binomial":
        log_weights -= np.log([math.comb(len(free), len(terms - required)) for terms in subsets])
    weights = np.nan_to_num(np.exp(log_weights - np.nanmax(log_weights)))
    weights /= weights.sum()
    averages, tolerances = result.averages, {"rtol": 100 * rtol, "atol": rtol}
    assert averages.subset_count == len(subsets)
    assert_allclose(result.probabilities, weights[indices], **tolerances)
    assert_allclose(averages.inclusion_probabilities, weights @ [[t in s for t in free] for s in subsets], **tolerances)
    assert_allclose(averages.min_rss[p], [rss[p == size].min() for size in p], rtol=100 * rtol)
    means = weights @ moments[:, 0]
    errors = np.sqrt(weights @ (moments[:, 1] + (moments[:, 0] - means) ** 2))
    return result, means, errors


def assert_coefficients_match(problem, *arguments, **options):
    result, means, errors = assert_matches_brute_force(problem, *arguments, **options)
    first = 0 if problem.intercept else 1
    assert_allclose(result.averages.coefficients[first:], means[first:], rtol=1e-6, atol=1e-9)
    assert_allclose(result.averages.standard_errors[first:], errors[first:], rtol=1e-4, atol=1e-13)


def generate_data(rng, n, widths, correlation=0.6, signal=0.5, noise=1.0):
    shared = rng.normal(size=(n, 1))
    blocks = [1 + correlation * shared + (1 - correlation) * rng.normal(size=(n, w)) for w in widths]
    effects = [signal * rng.normal(size=w) * (index % 2) for index, w in enumerate(widths)]
    return sum(map(np.matmul, blocks, effects, strict=True)) + noise * rng.normal(size=n), blocks


@st.composite
def draw_problem(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    widths = draw(st.lists(st.sampled_from([1, 1, 1, 2, 4]), min_size=3, max_size=7))
    n = sum(widths) + draw(st.sampled_from([5, 40]))
    y, blocks = generate_data(rng, n, widths, draw(st.sampled_from([0, 0.6, 0.98])), draw(st.sampled_from([0, 1, 30])))
    terms = st.integers(1, len(widths) - 1)
    return SearchProblem(
        y,
        blocks,
        weights=rng.uniform(0.1, 5, n) if draw(st.booleans()) else None,
        intercept=draw(st.booleans()),
        forced=draw(st.sets(terms, max_size=2)),
        dependencies=draw(st.dictionaries(terms, st.sets(terms, max_size=2), max_size=3)),
        max_terms=draw(st.none() | st.integers(1, 4)),
    )


@pytest.fixture(params=["default", "small"])
def batch_mode(request, monkeypatch):
    if request.param == "small":
        monkeypatch.setattr(exhaustive, "_CACHE_ELEMENT_COUNT", 64)
        monkeypatch.setattr(branch_and_bound, "_CACHE_ELEMENT_COUNT", 64)
        monkeypatch.setattr(branch_and_bound, "_BEAM_WIDTH", -6)  # a beam of 1, so that the exact pass finds the best


@given(draw_problem(), st.sampled_from([bic, aicc, cp, custom]), st.booleans())
def test_any_problem_matches_brute_force(problem, score, uniform):
    assert_coefficients_match(problem, score, "uniform" if uniform else "beta-binomial")


@given(draw_problem(), st.integers(0, 6))
def test_collinear_terms_match_brute_force(problem, target):
    blocks = problem.blocks
    target %= len(blocks)
    blocks[target][:, -1] = 2 * blocks[target - 1][:, 0] - blocks[target - 2][:, -1]
    result, means, _ = assert_matches_brute_force(problem)
    is_finite = np.isfinite(result.averages.coefficients)
    assert is_finite.sum() == len(means) - 3 - (not problem.intercept)
    assert_allclose(result.averages.coefficients[is_finite], means[is_finite], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("score", SCORES, ids=lambda score: score.id)
def test_every_searchable_score_matches_brute_force(score):
    assert_matches_brute_force(SearchProblem(*generate_data(np.random.default_rng(1), 30, [1, 2, 1, 1, 1, 1])), score)


@pytest.mark.parametrize("score", [bic, jzs, g_prior, fractional, adj_r2], ids=lambda s: s.id)
@pytest.mark.parametrize("signal", [0.2, 20])
def test_result_is_independent_of_batch_size(batch_mode, score, signal):
    y, blocks = generate_data(np.random.default_rng(2), 60, [1, 1, 3, 1, 1, 2, 1, 1], signal=signal)
    assert_coefficients_match(SearchProblem(y, blocks, dependencies={7: [0, 4]}), score)


@pytest.mark.parametrize("seed", range(4))
def test_branch_and_bound_matches_exhaustive_search(seed, monkeypatch):
    monkeypatch.setattr(branch_and_bound, "_BEAM_WIDTH", 0)
    monkeypatch.setattr(inverse_gram, "_MIN_NODES_TO_TIGHTEN", 1)
    rng = np.random.default_rng(seed)
    y, blocks = generate_data(rng, 40 + 30 * seed, [1] * 14 + [2, 3], 0.3 * seed, signal=0.3)
    space = SearchProblem(y, blocks).build_space()
    pruned, exhaustive = (
        run_to_completion(search_subsets(space, aicc, HYPERPARAMETERS, 25, p)) for p in (None, "uniform")
    )
    assert pruned.subsets.tolist() == exhaustive.subsets.tolist()


def test_near_perfect_fit_ranks_noise_terms_correctly(batch_mode):
    y, blocks = generate_data(np.random.default_rng(3), 40, [1] * 7, signal=3, noise=1e-9)
    assert_coefficients_match(SearchProblem(y, blocks), rtol=1e-6)


def test_nearly_collinear_polynomial_terms_retain_precision(batch_mode):
    rng = np.random.default_rng(4)
    x = rng.uniform(1, 2, 50)
    y = np.sin(5 * x) + 1e-3 * rng.normal(size=50)
    assert_matches_brute_force(SearchProblem(y, [x**power for power in range(1, 8)]), rtol=1e-6)


def test_search_is_invariant_to_affine_column_transforms(batch_mode):
    y, blocks = generate_data(np.random.default_rng(5), 40, [1] * 6)
    problem = SearchProblem(y, [np.round(block * 64) for block in blocks])
    scales, shifts = [1e-150, 1, 1e150, 1, 1e-8, 1], [0, 1.7e9, 0, -1e6, 0, 0]
    assert_matches_brute_force(problem, space=problem.build_space(lambda columns: columns * scales + shifts))


def test_aliased_terms_add_no_coefficients(batch_mode):
    rng = np.random.default_rng(6)
    x, town = rng.normal(size=48), np.arange(48) % 6
    blocks = [x, np.full(48, 3.0), town[:, None] == np.arange(1, 6), 1.7e9 + np.round(x), town > 2]
    y = x + (town > 2) + rng.normal(size=48)
    exact = SearchProblem(y, [*blocks[:3], np.round(x), blocks[4], np.round(x)])
    result, *_ = assert_matches_brute_force(exact, space=SearchProblem(y, [*blocks, np.round(x)]).build_space())
    assert [term.label for term in result.space.get_terms(result.subsets[0])] == ["0", "4"]


@pytest.mark.parametrize("score", [bic, jzs], ids=lambda score: score.id)
def test_more_terms_than_rows_need_a_limit_on_size(batch_mode, score):
    y, blocks = generate_data(np.random.default_rng(7), 8, [1] * 11, signal=2)
    assert_matches_brute_force(SearchProblem(y, blocks, max_terms=3), score)
    with pytest.raises(InputError, match="With 8 rows, these terms can fit any response"):
        run_to_completion(search_subsets(SearchProblem(y, blocks).build_space(), bic, HYPERPARAMETERS, 5))


@pytest.mark.parametrize(("n", "max_terms"), [(30, None), (6, 2)])
def test_perfect_fit_error_names_the_terms(n, max_terms):
    _, blocks = generate_data(np.random.default_rng(8), n, [1] * 8)
    problem = SearchProblem((4 + blocks[1] - blocks[5])[:, 0], blocks, max_terms=max_terms)
    with pytest.raises(InputError, match="y can be computed exactly from x1 and x5,"):
        run_to_completion(search_subsets(problem.build_space(), bic, HYPERPARAMETERS, 5))


@pytest.mark.parametrize(
    ("terms", "options", "score", "prior", "message"),
    [
        (61, {}, bic, None, "At most 60 terms"),
        (31, {}, bic, "uniform", "at most 30 terms, and there are 31"),
        (2, {"forced": [0, 1]}, bic, None, "nothing to search"),
        (3, {}, press, None, "more than a model's size and RSS"),
        (3, {"intercept": False}, jzs, None, "needs a model with an intercept"),
    ],
)
def test_invalid_search_raises_input_error(terms, options, score, prior, message):
    problem = SearchProblem(*generate_data(np.random.default_rng(9), 100, [1] * terms), **options)
    with pytest.raises(InputError, match=message):
        run_to_completion(search_subsets(problem.build_space(), score, HYPERPARAMETERS, 5, prior))


def test_sixty_orthogonal_terms_match_analytic_ranking():
    rng = np.random.default_rng(10)
    basis = np.linalg.qr(np.column_stack([np.ones(200), rng.normal(size=(200, 61))]))[0]
    effects = np.where(np.arange(60) % 7 == 3, 10.0, rng.uniform(0, 1, 60))
    y = basis[:, 1:61] @ effects + 14 * basis[:, 61]
    result = run_to_completion(
        search_subsets(SearchProblem(y, basis[:, 1:61].T).build_space(), bic, HYPERPARAMETERS, 3)
    )
    strong = sum(1 << index for index in range(3, 60, 7))
    next_best = np.argsort(-np.where(effects > 1, 0, effects))[:2].tolist()
    assert result.subsets.tolist() == [strong, *(strong | 1 << index for index in next_best)]


@pytest.mark.parametrize("prior", [None, "uniform"])
def test_steps_are_deterministic_and_only_the_last_is_finished(prior, monkeypatch):
    monkeypatch.setattr(exhaustive, "_CACHE_ELEMENT_COUNT", 64)
    space = SearchProblem(*generate_data(np.random.default_rng(11), 40, [1] * 10)).build_space()
    first, second = (list(search_subsets(space, bic, HYPERPARAMETERS, 5, prior)) for _ in range(2))
    assert [step.completed for step in first] == [step.completed for step in second]
    *partial_results, final_result = (step.result for step in first if step.result)
    assert partial_results and not any(result.is_finished for result in partial_results)
    assert final_result.is_finished and first[-1].completed == first[-1].total
