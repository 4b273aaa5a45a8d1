"""The lines of an R script that reproduce the rows' structure: periods, lags, sorting and error models."""

from collections.abc import Iterator

import numpy as np

from nnsel_gui.analysis.structure import Structure
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.time_index import TimeIndex
from nnsel_gui.export.scripts.data_source import format_comment, format_items
from nnsel_gui.export.scripts.r_syntax import to_r_name, to_r_number
from nnsel_gui.i18n import Message

_ROW_LAG = """\
lag_values <- function(x, lag) {
  index <- seq_along(x) - lag
  x[ifelse(index >= 1, index, NA_integer_)]
}"""
_PERIOD_LAG = """\
lag_values <- function(x, lag) {
  index <- match(paste(unit, period - lag), paste(unit, period))
  x[ifelse(is.na(period), NA_integer_, index)]
}"""
_DIFFERENCE = """\
difference_values <- function(x, lag, order) {
  for (i in seq_len(order)) x <- x - lag_values(x, lag)
  x
}"""
# With a lagged response the likelihood can have two modes, so each fit starts twice.
_GENERALIZED_FIT = """\
fit_error_model <- function(fit) {{
  X <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  z <- fitted(fit) + resid(fit) - if (is.null(fit$offset)) 0 else fit$offset
  frame <- data.frame(z, X = I(X), w, {columns})
  refit <- function(start) {call}
  candidates <- lapply(c(0.02, 0.9), refit)
  candidates[[which.max(sapply(candidates, logLik))]]
}}"""
_LMER = "lme4::lmer(z ~ 0 + X + (1 | group), frame, REML = FALSE, weights = w, start = list(theta = start))"
_GLS = """nlme::gls(
    z ~ 0 + X, frame, nlme::corAR1(start, form = ~ period | unit), nlme::varFixed(~ 1 / w), method = "ML"
  )"""
# The package, the columns that the call needs, and the call.
_GENERALIZED_CALLS = {
    ErrorModel.RANDOM_INTERCEPT: ("lme4", "group", _LMER),
    ErrorModel.AR1: ("nlme", "unit, period", _GLS),
}
_CRITERIA = """\
compute_criteria <- function(fits) {{
  fits <- lapply(fits, fit_error_model)
  data.frame(deviance = -2 * sapply(fits, logLik), aic = sapply(fits, AIC), bic = sapply(fits, BIC)){jacobian}
}}"""
# vcovCL's HC3 is the jackknife only for an unweighted fit without the clusters' own dummies.
_CLUSTER_TESTS = """\
test_clustered <- function(fit, has_dummies) {
  X <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  z <- fitted(fit) + resid(fit) - if (is.null(fit$offset)) 0 else fit$offset
  if (has_dummies) {
    centre <- function(x) x - ave(w * x, group) / ave(w, group)
    within <- apply(X, 2, centre)
    X <- within[, colSums(within^2) > 1e-20 * colSums(X^2), drop = FALSE]
    z <- centre(z)
  }
  X <- sqrt(w) * X
  fit <- lm(sqrt(w) * z ~ 0 + X)
  coeftest(fit, sandwich::vcovCL(fit, cluster = group, type = "HC3"), df = nlevels(group) - 1)
}"""


_SERIES_DIAGNOSTICS = """\
is_linked <- c(FALSE, diff(period) == {step} & head(unit, -1) == tail(unit, -1)) %in% TRUE
diagnostics <- lapply(fits, function(fit) {{
  e <- resid(fit)
  lagged <- c(0, head(e, -1)) * is_linked
  explained <- fitted(lm(e ~ 0 + model.matrix(fit) + lagged))
  list(
    durbin_watson = list(statistic = sum((e - lagged)[is_linked]^2) / sum(e^2)),
    breusch_godfrey = list(statistic = length(e) * sum(explained^2) / sum(e^2)),
    breusch_pagan = if (fit$rank > 1 && attr(terms(fit), "intercept")) bptest(fit)
  )
}})
print(diagnostics)"""


def generate_series_diagnostics(workspace: Workspace) -> list[str]:
    """Compute the residual tests of a series that has gaps or several units. Return nothing for other rows."""
    steps = workspace.structure.rows.time_steps
    if steps is None or np.all(steps[1:] == 1):
        return []
    step = np.diff(_get_periods(workspace))[steps[1:] == 1].min(initial=np.inf)
    return [
        format_comment(Message("lmtest would pair residuals across gaps and units.")),
        _SERIES_DIAGNOSTICS.format(step=to_r_number(float(step))),
    ]


def find_structure_columns(data: Dataset, structure: Structure) -> list[str]:
    """Return the columns that the script needs for `structure` and for the lags."""
    index = data.time_index
    time_names = index.time.names if index and index.time and _find_period_expression(data, index) else ()
    names = [structure.group, index and index.unit_name, *time_names]
    return [name for name in names if name]


def generate_lag_functions(index: TimeIndex | None) -> list[str]:
    return [_ROW_LAG if index is None else _PERIOD_LAG, _DIFFERENCE]


def generate_periods(data: Dataset) -> Iterator[str]:
    """Define `unit` and `period` on every row of the file."""
    index = data.time_index
    yield format_comment(Message("Lags and autocorrelation follow the period, within each unit."))
    unit = index and index.unit_name
    yield f"unit <- {_format_column(unit)}" if unit else "unit <- rep(1, nrow(data))"
    if index is None or index.time is None:
        yield "period <- ave(as.numeric(seq_along(unit)), unit, FUN = seq_along) + ifelse(is.na(unit), NA, 0)"
    elif expression := _find_period_expression(data, index):
        yield f"period <- {expression}"
    elif np.array_equal(index.periods, np.arange(len(index.periods))):
        yield "period <- as.numeric(seq_len(nrow(data)))"
    else:
        yield format_items("period <- c(", list(map(to_r_number, index.periods.tolist())), ")")


def _find_period_expression(data: Dataset, index: TimeIndex) -> str | None:
    """Return the periods, up to a constant, as an expression of numeric columns; or None if there is none."""
    assert index.time is not None
    columns = [data.table.by_name[name] for name in index.time.names]
    is_indexed = ~np.isnan(index.periods)
    if any(column.kind != "number" or np.isinf(column.values).any() for column in columns) or len(columns) > 2:
        return None
    first, *others = (_format_column(column.name) for column in columns)
    remainder = sum(column.values for column in columns[1:])
    candidates = {first: columns[0].values}
    candidates |= {f"round({count} * {first})": np.round(count * columns[0].values) for count in (4, 12, 2)}
    candidates |= {f"{first} %/% {count}": columns[0].values // count for count in (2, 5, 7, 10)}
    for code, values in candidates.items():
        shifts = values + remainder - index.periods
        if (
            np.array_equal(np.isfinite(shifts), is_indexed)
            and not np.ptp(shifts[is_indexed])
            and not shifts[is_indexed][0] % 1
        ):
            return " + ".join([code, *others])
    return None


def generate_sorting(workspace: Workspace) -> Iterator[str]:
    """Restrict `unit` and `period` to the sample, whose rows of the file are `rows`, and sort as nnsel does."""
    index = workspace.data.time_index
    if index and (index.time or np.any(np.diff(workspace.sample.rows) < 0)):
        is_text = index.unit_name and workspace.data.table.by_name[index.unit_name].kind == "factor"
        unit = "as.character(unit[rows])" if is_text else "unit[rows]"
        yield f'sorted <- order(is.na(period[rows]), {unit}, period[rows], method = "radix")'
        yield "data <- data[sorted, , drop = FALSE]"
        yield "rows <- rows[sorted]"
    yield "unit <- unit[rows]"
    yield "period <- period[rows]"


def generate_adjusted_analysis(workspace: Workspace, has_jacobian: bool) -> Iterator[str]:
    """Refit `fits` with the trend and season and under the error model, and cluster their standard errors."""
    structure, fits = workspace.structure, "fits"
    if structure.group and (structure.is_clustered or structure.error_model is ErrorModel.RANDOM_INTERCEPT):
        yield f"group <- addNA(factor({_format_column(structure.group)}), ifany = TRUE)"
    if structure.adjusted_for:
        yield from _generate_common_terms(workspace)
        fits = "adjusted_fits"
    if structure.error_model is not ErrorModel.INDEPENDENT:
        yield from _generate_error_model(workspace, fits, has_jacobian)
    if structure.is_clustered:
        yield format_comment(Message("Cluster-robust (CR3) standard errors. nnsel's degrees of freedom can be fewer."))
        yield _CLUSTER_TESTS
        flags = [str(index in structure.group_model_indices).upper() for index in range(len(workspace.study.models))]
        yield format_items("has_dummies <- c(", flags, ")")
        yield f"print(cluster_tests <- Map(function(...) try(test_clustered(...)), {fits}, has_dummies))"


def _generate_common_terms(workspace: Workspace) -> Iterator[str]:
    rows, terms = workspace.structure.rows, []
    yield format_comment(Message("The conclusions add these terms to every model."))
    periods = _get_periods(workspace)
    if rows.trend is not None:
        terms.append(name := _create_name(workspace.data, "common_trend"))
        if np.array_equal(rows.trend, periods - periods.min()):
            yield f"data${name} <- period - min(period)"
        else:
            yield format_items(f"data${name} <- c(", list(map(to_r_number, rows.trend.tolist())), ")")
    if (codes := rows.season_codes) is not None:
        terms.append(name := _create_name(workspace.data, "common_season"))
        count = int(codes.max()) + 1
        if not np.ptp((periods - codes) % count):
            yield f"data${name} <- factor(period %% {count})"
        else:
            yield format_items(f"data${name} <- factor(c(", list(map(str, codes.tolist())), "))")
    yield f"adjusted_fits <- lapply(fits, function(fit) update(fit, . ~ . + {' + '.join(terms)}))"
    yield "print(lapply(adjusted_fits, summary))"


def _generate_error_model(workspace: Workspace, adjusted_fits: str, has_jacobian: bool) -> Iterator[str]:
    structure = workspace.structure
    package, columns, call = _GENERALIZED_CALLS[structure.error_model]
    if structure.error_model is ErrorModel.AR1:
        yield from _generate_series(workspace)
    yield _GENERALIZED_FIT.format(columns=columns, call=call)
    yield _CRITERIA.format(jacobian=" + jacobian" * has_jacobian)
    if structure.is_error_model_chosen:
        yield format_comment(Message(t"The criteria under the chosen error model, which need the package {package}."))
        yield "print(lapply(lapply(fits, fit_error_model), summary))"
        yield "print(error_model_criteria <- compute_criteria(fits))"
    if structure.adjusted_for or not structure.is_error_model_chosen:
        yield format_comment(Message(t"The criteria behind the conclusions, which need the package {package}."))
        yield f"try(print(adjusted_criteria <- compute_criteria({adjusted_fits})))"


def _generate_series(workspace: Workspace) -> Iterator[str]:
    """Redefine `unit` and `period` if they don't give the structure's steps, as after a filter of every kth row."""
    steps, periods = workspace.structure.rows.time_steps, _get_periods(workspace)
    assert steps is not None
    if np.isnan(periods).any() or np.any((np.diff(periods) != steps[1:]) & (steps[1:] > 0)):
        yield format_items("steps <- c(", list(map(str, steps.tolist())), ")")
        yield "unit <- cumsum(steps == 0)"
        yield "period <- cumsum(steps)"


def _get_periods(workspace: Workspace) -> FloatArray:
    """Return the script's `period` on the sample's rows, up to a constant."""
    index, rows = workspace.data.time_index, workspace.sample.rows
    return rows.astype(float) if index is None else index.periods[rows]


def _create_name(data: Dataset, name: str) -> str:
    while name in data.table.by_name:
        name += "_"
    return name


def _format_column(name: str) -> str:
    return f"data${to_r_name(name)}"
