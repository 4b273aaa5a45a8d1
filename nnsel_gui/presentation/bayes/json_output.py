"""The JSON keys of the Bayes factors tab."""

from typing import Any

from nnsel_gui.analysis.bayes.closed_form import BayesFactorsResult
from nnsel_gui.analysis.bayes.one_pair import PairBayesFactors
from nnsel_gui.analysis.bayes.prior_sensitivity import PriorSensitivityResult
from nnsel_gui.analysis.bayes.training_samples import TrainingSamplesResult
from nnsel_gui.analysis.posterior import ModelPosterior
from nnsel_gui.core.bayes.sensitivity import SensitivityCurve
from nnsel_gui.presentation.adjustment import serialize_adjustment
from nnsel_gui.presentation.bayes.sentences import describe_unreliability, get_first_reason
from nnsel_gui.presentation.page import build_json


def _serialize_posteriors(posteriors: dict[str, ModelPosterior]) -> dict[str, Any]:
    return {
        "log_evidence": {key: item.scores.values for key, item in posteriors.items() if item.order},
        "posterior": {key: item.probabilities for key, item in posteriors.items() if item.order},
        "unavailable": {key: get_first_reason(item) for key, item in posteriors.items() if not item.order},
    }


@build_json.register
def _serialize_closed_form(result: BayesFactorsResult) -> dict[str, Any]:
    adjusted = _serialize_posteriors(result.adjusted_posteriors)
    return _serialize_posteriors(result.posteriors) | {
        **serialize_adjustment(
            result.adjustment, log_evidence=adjusted["log_evidence"], posterior=adjusted["posterior"]
        ),
        "prior": result.selected.priors,
        "prior_constants": dict(pair for item in result.posteriors.values() for pair in item.hyperparameters.items()),
        "laplace_error": {check.approximate.method.id: check.errors for check in result.laplace_checks},
    }


@build_json.register
def _serialize_training(result: TrainingSamplesResult) -> dict[str, Any]:
    posteriors = result.posteriors.items()
    output = _serialize_posteriors(result.posteriors) | {
        "log_evidence_error": {key: p.log_marginal_errors for key, p in posteriors if p.deviations is not None},
        "no_verdict": {key: describe_unreliability(p) for key, p in posteriors if p.order and not p.is_reliable},
    }
    if intrinsic := result.intrinsic:
        output["training_samples"] = {
            "way": intrinsic.sampling_scheme,
            "all": intrinsic.candidate_count if intrinsic.sampling_scheme == "enumerated" else None,
            "proper": intrinsic.averages.sample_count,
            "effective": intrinsic.averages.effective_sample_size,
            "largest_share": intrinsic.averages.max_sample_weight,
        }
    return output


def _serialize_curves(curves: list[SensitivityCurve]) -> dict[str, Any]:
    return {
        curve.method.id: {curve.method.displayed_symbols[0]: curve.grid, "log_factor": curve.log_bayes_factors}
        for curve in curves
    }


@build_json.register
def _serialize_sensitivity(result: PriorSensitivityResult) -> dict[str, Any]:
    adjusted = _serialize_curves(result.adjusted_curves) or None
    return {"sensitivity": {"pair": result.pair, **_serialize_curves(result.curves), "adjusted": adjusted}}


@build_json.register
def _serialize_pair(result: PairBayesFactors) -> dict[str, Any]:
    sequential = result.sequential
    accumulation = sequential and {"rows": sequential.row_counts, "log_factor": sequential.log_bayes_factors}
    factors = {"log_factor": result.log_factors, "adjusted_log_factor": result.adjusted_log_factors or None}
    return {"one_pair": {"pair": result.pair, **factors, "accumulation": accumulation}}
