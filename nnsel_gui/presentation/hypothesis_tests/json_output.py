"""The JSON of the Tests tab."""

from typing import Any

from nnsel_gui.analysis.hypothesis_tests.all_pairs import AllPairsResult
from nnsel_gui.analysis.hypothesis_tests.common import DirectedTest
from nnsel_gui.analysis.hypothesis_tests.convex_mixture import ConvexMixtureResult
from nnsel_gui.analysis.hypothesis_tests.exponential_mixture import ExponentialMixtureResult
from nnsel_gui.core.hypothesis_tests.equal_fit import VuongResult
from nnsel_gui.core.hypothesis_tests.exceedances import ExceedanceCounter
from nnsel_gui.core.hypothesis_tests.model_pair import DirectionResult
from nnsel_gui.i18n import join_sentences
from nnsel_gui.presentation.hypothesis_tests.conclusion import (
    describe_caution,
    describe_conclusion,
    describe_test_selection,
)
from nnsel_gui.presentation.hypothesis_tests.mixtures import describe_mixture_outcome
from nnsel_gui.presentation.page import build_json

_MAX_REASON_COUNT = 3


@build_json.register
def build_all_pairs_json(result: AllPairsResult) -> dict[str, Any]:
    names = [model.name for model in result.models]
    tests: dict[str, list[dict[str, Any]]] = {}
    for direction in result.directions:
        tests.setdefault(direction.test.id, []).append(_serialize_direction(direction))
    reasons: dict[str, dict[Any, None]] = {}
    for report in result.reports:
        for key, unavailable in report.unavailable_tests.items():
            if key not in tests or report.results[key].null_indices:  # it applies to no pair, or in one direction only
                reasons.setdefault(key, {})[unavailable.reason] = None
    verdicts = [
        {
            "models": report.pair,
            "test": report.primary_test_id,
            "p": conclusion.p_values,
            "p_classical": conclusion.classical_p_values,
            "adjusted": bool(conclusion.result and conclusion.result.is_adjusted),
            "outcome": conclusion.outcome.value,
            "sentence": describe_conclusion(conclusion, names),
            "why": describe_test_selection(conclusion) or "",
            "caution": describe_caution(conclusion) or "",
            "unequal_variances": conclusion.diagnostics.is_heteroskedastic,
            "autocorrelated": conclusion.diagnostics.is_autocorrelated,
            "unavailable": {key: unavailable.reason for key, unavailable in report.unavailable_tests.items()},
        }
        for report, conclusion in zip(result.reports, result.conclusions, strict=True)
    ]
    paragraphs = {key: join_sentences(*list(sentences)[:_MAX_REASON_COUNT]) for key, sentences in reasons.items()}
    output = {"tests": tests, "unavailable": paragraphs, "verdicts": verdicts}
    if result.joint is None:
        return output
    joint_tests = [
        {"null": index, "test": item.test and item.test.id, "p": item.p_value, "p_classical": item.classical_p_value}
        for index, item in sorted(result.joint.tests.items())
    ]
    return output | {"joint_tests": joint_tests}


def _serialize_direction(direction: DirectedTest) -> dict[str, Any]:
    result = direction.result
    assert isinstance(result, DirectionResult)
    entry: dict[str, Any] = {"null": direction.null_index, "against": direction.alternative_index}
    entry |= {"statistic": result.statistic, "p": result.p_value, "p_simulated": None, "df": result.df}
    if direction.counter:
        entry |= _serialize_counter(direction.counter)
    if isinstance(result, VuongResult):
        entry |= {"corrected": result.corrected_statistic, "p_corrected": result.corrected_p_value}
        entry |= {"variance_statistic": result.variance_statistic, "p_variance": result.variance_p_value}
        entry["aic_interval"], entry["bic_interval"] = direction.difference_intervals
    return entry


def _serialize_counter(counter: ExceedanceCounter) -> dict[str, Any]:
    return {"p_simulated": counter.p_value, "p_simulated_error": counter.standard_error, "draws": counter.draws}


@build_json.register
def build_exponential_mixture_json(result: ExponentialMixtureResult) -> dict[str, Any]:
    details = {
        "models": result.pair,
        "lambda": result.constrained_mle.first_exponent,
        "log_likelihood": result.constrained_mle.log_likelihood,
        "free_lambdas": result.unconstrained_mle[:2],
        "free_log_likelihood": result.unconstrained_mle.log_likelihood,
        "curve": {"lambda": result.grid, "log_likelihood": result.curve},
    }
    return {"mixtures": {"exponential_mixture": details}}


@build_json.register
def build_convex_mixture_json(result: ConvexMixtureResult) -> dict[str, Any]:
    mixture, pair = result.mixture, result.pair
    directions = zip(pair, pair[::-1], mixture.likelihood_ratios, mixture.counters, strict=True)
    tests = [
        {"null": null, "against": alternative, "statistic": ratio, "p": None, **_serialize_counter(counter)}
        for null, alternative, ratio, counter in sorted(directions)
    ]
    details = {
        "models": pair,
        "lambda": mixture.proportion,
        "interval": result.interval,
        "log_likelihood": mixture.log_likelihood,
        "outcome": result.outcome.value,
        "sentence": describe_mixture_outcome(result),
        "profile": {"lambda": mixture.grid, "log_likelihood": mixture.profile},
        "memberships": mixture.responsibilities,
    }
    return {"tests": {"quandt": tests}, "mixtures": {"quandt": details}}
