"""Predictions for new rows from one fit or a mixture of fits, on the scale of the untransformed response y."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from nnsel_gui.core.arrays import FloatArray, IntArray
from nnsel_gui.core.linear_model.coefficients import compute_critical_t
from nnsel_gui.core.linear_model.design import Factor
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.linear_model.level_effects import partial_out_levels
from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.i18n import Message

_MAX_SMEARING_RESIDUALS = 500  # more residuals than this are reduced to this many bin means
_MAX_OUT_OF_RANGE_FRACTION = 0.1  # of the smeared values
_NEGLIGIBLE_WEIGHT = 1e-6
_MAX_MISSING_WEIGHT = 1e-3

PREDICTION = register_method(
    Method(
        id="prediction",
        label=Message("Prediction"),
        formula=r"\hat{y} = \frac{1}{«n»} \sum_i g^{-1}(«x'b» + s\, e_i)"
        "\n"
        r"g^{-1}\left(«x'b» \pm «t^*» \cdot «SE»\right), \quad \mathrm{SE}^2 = s^2 \sigma^2 + x'\, \mathrm{Var}(b)\, x",
        interpretation=Message(
            "The expected response of a new row, and a prediction interval for its actual response. g is the model's "
            "transform of the response; without one, the prediction is just x'b. s is the row's relative error "
            "standard deviation: 1, unless it has a weight, the variances are unequal or the errors autocorrelated."
        ),
        assumptions=Message("The new row follows the same model. The interval needs errors that are close to normal."),
        references="Duan, N. (1983). Smearing estimate: a nonparametric retransformation method. "
        "Journal of the American Statistical Association, 78, 605–610.",
        software_notes=Message(
            "For log y, R's predict gives x'b, and exp(x'b) underestimates the mean. R also prints a number for a row"
            " that aliased columns leave undetermined."
        ),
        runs_by_default=False,
    )
)
AVERAGED_PREDICTION = register_method(
    Method(
        id="averaged_prediction",
        label=Message("Model-averaged prediction"),
        formula=r"\hat{y} = \sum_j P(M_j \mid y)\, \hat{y}_j",
        interpretation=Message(
            "The models' predictions weighted by their posterior probabilities. Its interval is that of the mixture "
            "of their distributions, so it allows for their disagreement."
        ),
        assumptions=Message("One of the listed models is true."),
        references="Draper, D. (1995). Assessment and propagation of model uncertainty. "
        "Journal of the Royal Statistical Society B, 57, 45–97.",
        runs_by_default=False,
    )
)


@dataclass(frozen=True)
class PredictionError:
    """The distribution of m new rows' prediction errors, on the transformed scale.

    Attributes
    ----------
    residuals, error_scales
        Shapes (n,) and (m,), or a scalar. Smearing takes a new row's error to be its scale times a random residual.
    standard_errors, df
        Shape (m,), or scalars: the scale and degrees of freedom of the prediction error's t distribution.
    """

    residuals: FloatArray
    error_scales: FloatArray | float
    standard_errors: FloatArray
    df: FloatArray | float


@dataclass(frozen=True)
class Prediction:
    """One model's predictions for m new rows. Arrays have shape (m,), with NaN where a row is not estimable."""

    fit: Fit
    linear_predictor: FloatArray  # x'b plus any offset, on the transformed scale
    leverages: FloatArray  # x'(X'WX)⁻¹x
    coordinates: FloatArray | None = None  # of the rows on the fit's basis; shape (len(fit.labels), m)
    weights: FloatArray | float = 1.0  # relative to the mean weight of the fitted rows
    adjusted_error: PredictionError | None = None  # replaces that of independent errors with variance σ² / weight

    @cached_property
    def error(self) -> PredictionError:
        """The distribution of the actual transformed response about `linear_predictor`."""
        if self.adjusted_error:
            return self.adjusted_error
        fit, is_smeared = self.fit, self.fit.design.response.kind != "linear"
        residuals = fit.compute_residuals() / fit.scale if is_smeared else np.zeros(1)
        standard_errors = np.sqrt((fit.mse or np.nan) * (1 / self.weights + self.leverages)) / fit.scale
        return PredictionError(residuals, self.weights**-0.5, standard_errors, fit.df)

    @cached_property
    def mean(self) -> FloatArray:
        """The expected y, by Duan's smearing if the response is transformed."""
        response, centres = self.fit.design.response, self.linear_predictor
        if response.inverse is None or response.kind == "linear":
            return self._back_transform(centres)
        residuals, scales = self.error.residuals, np.broadcast_to(self.error.error_scales, len(centres))
        if response.kind == "log" and np.all(scales == scales[:1]):  # one factor then multiplies every prediction
            reference = response.values[:1]
            factor = response.inverse(reference + scales[:1].sum() * residuals).mean() / response.inverse(reference)
            return factor * response.inverse(centres)
        residuals, means = _bin_residuals(residuals), np.empty(len(centres))
        for rows in np.array_split(np.arange(len(centres)), 1 + len(centres) // 128):
            means[rows] = _compute_finite_mean(response.inverse(centres[rows, None] + scales[rows, None] * residuals))
        return means

    def compute_interval(self, alpha: float) -> tuple[FloatArray, FloatArray]:
        """Compute the prediction intervals of y.

        Parameters
        ----------
        alpha
            1 minus the coverage probability.

        Returns
        -------
        low, high : FloatArray
            Shape (m,); NaN where a limit is outside the transform's range.
        """
        half_width = self._transform_sign * compute_critical_t(self.error.df, alpha) * self.error.standard_errors
        centre = self.linear_predictor
        return self._back_transform(centre - half_width), self._back_transform(centre + half_width)

    def compute_cdf(self, y: FloatArray, rows: FloatArray) -> FloatArray:
        """Evaluate the predictive distribution function.

        Parameters
        ----------
        y
            Values of the untransformed response.
        rows
            For each value, the index of its new row, as a float; same shape as `y`.

        Returns
        -------
        FloatArray
            Probabilities; same shape as `y`.
        """
        forward, indices = self.fit.design.response.forward, rows.astype(np.intp)
        deviations = (y if forward is None else forward(y)) - self.linear_predictor[indices]
        # y can be outside this model's domain, as another model's negative values are for log y.
        deviations = np.where(
            np.isnan(deviations), np.copysign(np.inf, y - self.mean[indices]), self._transform_sign * deviations
        )
        df = np.broadcast_to(self.error.df, len(self.linear_predictor))
        return scipy.special.stdtr(df[indices], deviations / self.error.standard_errors[indices])

    @cached_property
    def _transform_sign(self) -> float:
        response = self.fit.design.response
        if response.raw_values is None:
            return 1.0
        extremes = response.values[[response.raw_values.argmin(), response.raw_values.argmax()]]
        return float(np.sign(extremes[1] - extremes[0]))

    def _back_transform(self, values: FloatArray) -> FloatArray:
        inverse = self.fit.design.response.inverse
        return values if inverse is None else inverse(values)


def predict_rows(
    fit: Fit,
    columns: Sequence[FloatArray],
    offset: FloatArray | None,
    row_count: int,
    level_codes: Mapping[Factor, IntArray] | None = None,
) -> Prediction:
    """Predict new rows from one fit.

    Parameters
    ----------
    fit
        The model.
    columns
        The new values of every column of `fit.design`, aliased ones included; each of shape (row_count,).
    offset
        Shape (row_count,), or None.
    row_count
        The number of new rows.
    level_codes
        For each absorbed factor, the new rows' levels; shape (row_count,).

    Returns
    -------
    Prediction
        The linear predictor and the leverages.
    """
    level_predictions: FloatArray = np.zeros(row_count)
    level_leverages: FloatArray = np.zeros(row_count)
    if fit.absorbed:
        columns, level_predictions, level_leverages = partial_out_levels(fit, columns, level_codes or {})
    x = np.array(
        [np.ones(row_count)] * fit.design.has_intercept + [columns[index] for index in fit.independent_columns]
    )
    x = x.reshape(len(fit.labels), row_count)  # there may be no labels
    x[:, ~np.isfinite(x).all(axis=0)] = np.nan
    coordinates = np.linalg.inv(fit.r_matrix).T @ x
    linear = level_predictions + fit.coefficients @ x + (0 if offset is None else offset)
    # A new row that violates the linear dependency of an aliased column is not estimable.
    for index in set(range(len(columns))) - set(fit.independent_columns):
        projection, norm = fit.project_column(fit.design.columns[index])
        implied = projection @ coordinates
        tolerance = 1e-7 * (np.abs(implied) + norm / np.sqrt(fit.n))
        linear[~(np.abs(columns[index] - implied) <= tolerance)] = np.nan
    return Prediction(fit, linear, level_leverages + np.square(coordinates).sum(axis=0), coordinates)


def average_predictions(
    predictions: Sequence[Prediction], weights: FloatArray, alpha: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Compute the mean and the prediction interval of a mixture of models.

    Parameters
    ----------
    predictions
        Each model's predictions for the same m rows.
    weights
        The mixture weights, with sum 1; shape (len(predictions),).
    alpha
        1 minus the coverage probability.

    Returns
    -------
    mean, low, high : FloatArray
        Shape (m,); NaN on a row that a model of non-negligible weight can't predict.
    """
    from scipy.optimize.elementwise import find_root

    included = np.flatnonzero(weights > _NEGLIGIBLE_WEIGHT).tolist()
    means = np.array([predictions[index].mean for index in included])
    row_weights = weights[included, None] * np.isfinite(means)
    totals = row_weights.sum(axis=0)
    row_weights /= np.where(totals > 1 - _MAX_MISSING_WEIGHT, totals, np.nan)

    def compute_cdf_error(y: FloatArray, rows: FloatArray, target: FloatArray) -> FloatArray:
        probabilities = np.nan_to_num([predictions[index].compute_cdf(y, rows) for index in included])
        return (row_weights[:, rows.astype(np.intp)] * probabilities).sum(axis=0) - target

    # The models' quantiles bracket the mixture's.
    intervals = np.array([predictions[index].compute_interval(alpha) for index in included])
    lower_bound, upper_bound = np.fmin.reduce(intervals), np.fmax.reduce(intervals)
    rows, targets = np.arange(means.shape[1]), np.array([[alpha / 2], [1 - alpha / 2]])
    solution = find_root(
        compute_cdf_error, (lower_bound, upper_bound), args=(rows, targets), tolerances={"fatol": 1e-9}
    )
    lower, upper = np.where(solution.success, solution.x, np.nan)
    return (row_weights * np.nan_to_num(means)).sum(axis=0), lower, upper


def _bin_residuals(residuals: FloatArray) -> FloatArray:
    if len(residuals) <= _MAX_SMEARING_RESIDUALS:
        return residuals
    cumulative = np.concatenate([[0], np.cumsum(np.sort(residuals))])
    edges = np.linspace(0, len(residuals), _MAX_SMEARING_RESIDUALS + 1)
    return np.diff(np.interp(edges, np.arange(len(cumulative)), cumulative)) / edges[1]


def _compute_finite_mean(values: FloatArray) -> FloatArray:
    """Average each row's finite values. The mean is NaN if over 10% are outside the transform's range."""
    counts = np.isfinite(values).sum(axis=1)
    is_sufficient = counts >= (1 - _MAX_OUT_OF_RANGE_FRACTION) * values.shape[1]
    return np.nansum(values, axis=1) / np.where(is_sufficient, counts, np.nan)
