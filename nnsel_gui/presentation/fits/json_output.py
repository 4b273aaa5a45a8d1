"""The JSON of the Fits pages."""

from typing import Any

from nnsel_gui.analysis.fits.coefficients import CoefficientsResult, CoefficientTests
from nnsel_gui.analysis.fits.curves import CurvesResult
from nnsel_gui.analysis.fits.influence import InfluenceResult
from nnsel_gui.analysis.fits.predictions import PredictionInterval, PredictionsResult
from nnsel_gui.analysis.fits.residuals import RESIDUAL_TESTS, ResidualsResult
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.linear_model.residual_tests import ResidualTestResult
from nnsel_gui.presentation.fits.curves import describe_ignored_column
from nnsel_gui.presentation.page import build_json


def _build_records(**columns: Any) -> list[dict[str, Any]]:
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def _serialize_tests(tests: CoefficientTests, **columns: Any) -> list[dict[str, Any]]:
    return _build_records(
        estimate=tests.estimates, se=tests.standard_errors, t=tests.t_values, p=tests.p_values, low=tests.low,
        high=tests.high, df=tests.df, **columns,
    )  # fmt: skip


@build_json.register
def _serialize_coefficients(result: CoefficientsResult) -> dict[str, Any]:
    models, method = [], result.method
    for entry in result.models:
        columns: dict[str, Any] = (
            {"adjusted_estimate": entry.adjusted_estimates} if result.has_adjusted_estimates else {}
        )
        if entry.as_written:
            columns["as_written"] = _serialize_tests(entry.as_written)
        models.append(dict(zip(entry.labels, _serialize_tests(entry, **columns), strict=True)))
    standard_errors = {
        "covariance": method.covariance.value,
        "error_model": method.error_model.value,
        "adjusted_for": [adjustment.value for adjustment in method.adjusted_for],
    }
    return {"coefficients": models, "standard_errors": standard_errors}


@build_json.register
def _serialize_curves(result: CurvesResult) -> dict[str, Any]:
    return {"curves": {"caution": describe_ignored_column(result)}}


@build_json.register
def _serialize_residuals(result: ResidualsResult) -> dict[str, Any]:
    def serialize_test(model_index: int, test_id: str) -> dict[str, float] | None:
        test = result.tests.get(model_index, {}).get(test_id)
        return {"statistic": test.statistic, "p": test.p_value} if isinstance(test, ResidualTestResult) else None

    indices, top = range(len(result.models)), result.influential_rows
    tests = {test.id: [serialize_test(index, test.id) for index in indices] for test in RESIDUAL_TESTS}
    vifs = [None if isinstance(vif.by_term, Unavailable) else vif.by_term for vif in result.vifs]
    rows = _build_records(
        model=[result.model_index] * len(top.rows), row=top.rows + 1, standardised_residual=top.standardised_residuals,
        leverage=top.leverages, cooks_distance=top.cooks_distances,
    )  # fmt: skip
    return {"diagnostics": {**tests, "vif": vifs, "influential_rows": rows}}


@build_json.register
def _serialize_influence(result: InfluenceResult) -> dict[str, Any]:
    (ahead, behind), deltas = result.model_indices, result.top_leave_one_out_deltas
    rows = _build_records(row=result.top_rows + 1, share=result.top_contributions, lead_without=deltas)
    return {"row_preference": {"ahead": ahead, "behind": behind, "lead": result.delta_bic, "rows": rows}}


@build_json.register
def _serialize_predictions(result: PredictionsResult) -> dict[str, Any]:
    def serialize_interval(interval: PredictionInterval, **columns: Any) -> list[dict[str, Any]]:
        return _build_records(mean=interval.mean, low=interval.low, high=interval.high, **columns)

    records = []
    for batch in result.batches:
        rows = [None] * len(batch.average.mean) if batch.rows is None else batch.rows + 1
        models = zip(
            *(serialize_interval(entry, mean_as_written=entry.written_mean) for entry in batch.by_model), strict=True
        )
        records += _build_records(row=rows, average=serialize_interval(batch.average), models=models)
    return {"predictions": records}
