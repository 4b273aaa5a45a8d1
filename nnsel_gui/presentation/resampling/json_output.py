"""The JSON of the resampling pages."""

from typing import Any

from nnsel_gui.analysis.resampling.common import ResamplingRun
from nnsel_gui.analysis.resampling.confidence_set import ConfidenceSetResult
from nnsel_gui.analysis.resampling.cross_validation import TOO_FEW_ROWS, CrossValidationResult
from nnsel_gui.analysis.resampling.stability import StabilityResult
from nnsel_gui.presentation.page import build_json


def _serialize_scheme(run: ResamplingRun) -> dict[str, Any]:
    return {"block": run.block_length, "group": run.structure.group if run.is_grouped else None}


@build_json.register
def build_stability_json(result: StabilityResult) -> dict[str, Any]:
    details = {
        "subsamples": result.run.draw_count,
        "rows": result.subsample_size,
        **_serialize_scheme(result.run),
        "wins": {key: frequencies.values for key, frequencies in result.frequencies.items()},
        "errors": {key: frequencies.standard_errors for key, frequencies in result.frequencies.items()},
    }
    return {"stability": details}


@build_json.register
def build_cross_validation_json(result: CrossValidationResult) -> dict[str, Any]:
    if len(result.mse.unavailable_reasons) == len(result.run.models):
        return {"unavailable": {"cross_validation": TOO_FEW_ROWS}}
    details = {
        "folds": result.fold_count,
        "repeats": result.run.draw_count,
        **_serialize_scheme(result.run),
        "mse": result.mse.values,
        "errors": result.mse_standard_errors,
        "ranks": result.mse.ranks,
    }
    return {"cross_validation": details}


@build_json.register
def build_confidence_set_json(result: ConfidenceSetResult) -> dict[str, Any]:
    details = {
        "confidence": result.confidence,
        "resamples": result.run.draw_count,
        **_serialize_scheme(result.run),
        "loss": result.losses,
        "p": result.p_values,
        "errors": result.standard_errors,
        "members": result.member_indices,
    }
    return {"confidence_set": details}
