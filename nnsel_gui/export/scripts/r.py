"""A study as an R script: the fits, the criteria and tests that base R and lmtest have, and the rows' structure."""

import re
from collections.abc import Iterator
from itertools import combinations

from nnsel_gui import __version__
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.linear_model.comparison import Comparison, Nesting
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.expressions.parser import parse_expression
from nnsel_gui.data.expressions.signatures import bind_arguments
from nnsel_gui.data.expressions.syntax import Call, Name, Node, find_names
from nnsel_gui.export.scripts import r_structure
from nnsel_gui.export.scripts.data_source import format_comment, format_items
from nnsel_gui.export.scripts.r_data import format_factor_call, format_level_map, format_row_check, generate_data_lines
from nnsel_gui.export.scripts.r_syntax import (
    RTranslator,
    to_r_name,
    to_r_number,
    to_r_string,
    to_r_vector,
)
from nnsel_gui.formula.coding import is_basis
from nnsel_gui.formula.terms import ExpandedFormula
from nnsel_gui.i18n import Message, translate
from nnsel_gui.study.study import Study

_MAX_MODELS_TESTED = 10
_CRITERIA = """\
n <- nrow(data)
deviance <- -2 * sapply(fits, logLik) + jacobian
criteria <- data.frame(
  p, deviance, aic = sapply(fits, AIC) + jacobian, bic = sapply(fits, BIC) + jacobian,
  aicc = ifelse(n > p + 2, deviance + 2 * n * (p + 1) / (n - p - 2), NA)
)"""
_SAME_SCALE_CRITERIA = """\
y <- model.response(model.frame(fits[[1]]))
criteria$rss <- sapply(fits, function(fit) sum(w * resid(fit)^2))
criteria$mse <- criteria$rss / (n - p)
criteria$r2 <- 1 - criteria$rss / sum(w * (y - weighted.mean(y, w))^2)
criteria$adj_r2 <- 1 - (1 - criteria$r2) * (n - 1) / (n - p)
criteria$press <- sapply(fits, function(fit) sum(w * (resid(fit) / (1 - hatvalues(fit)))^2))"""
_CP = """\
encompassing <- lm.wfit(do.call(cbind, lapply(fits, model.matrix)), y, w)
variance <- sum(w * encompassing$residuals^2) / encompassing$df.residual
criteria$cp <- criteria$rss / variance - n + 2 * p"""
_DIAGNOSTICS = """\
diagnostics <- lapply(fits, function(fit) list(
  durbin_watson = try(dwtest(fit)),
  breusch_godfrey = try(bgtest(fit)),
  breusch_pagan = if (fit$rank > 1 && attr(terms(fit), "intercept")) bptest(fit)
))
print(diagnostics)"""
_ENCOMPASSING = """\
run_encompassing_test <- function(first, second) {
  z <- fitted(first) + resid(first)
  X <- model.matrix(first)
  Z <- model.matrix(second)
  encompassing <- lm(z ~ 0 + X + Z)
  test <- rbind(anova(lm(z ~ 0 + X), encompassing)[2, ], anova(lm(z ~ 0 + Z), encompassing)[2, ])
  data.frame(test, row.names = c("M1 vs. ME", "M2 vs. ME"), check.names = FALSE)
}"""
_UNWEIGHTED = """\
unweighted_fits <- lapply(fits, function(fit) {
  z <- sqrt(w) * (fitted(fit) + resid(fit) - if (is.null(fit$offset)) 0 else fit$offset)
  X <- sqrt(w) * model.matrix(fit)
  lm(z ~ 0 + X)
})"""


def generate_r_script(study: Study) -> str:
    workspace = Workspace(study)
    data, comparison = workspace.data, workspace.comparison
    models = [spec.formula for spec in workspace.sample.design_specs]
    translator = RTranslator(data.table)
    formulas = [_translate_formula(model, translator) for model in models]
    key_names = r_structure.find_structure_columns(data, workspace.structure)
    has_periods = data.time_index is not None or workspace.structure.is_series
    periods = list(r_structure.generate_periods(data)) if has_periods else []
    steps = list(_generate_computed_columns(data, translator))
    # The periods follow the last computed column that they need, and precede any lag that follows them.
    index_names = {*key_names} - {workspace.structure.group} | {data.time_index and data.time_index.unit_name}
    count = max((i for i, name in enumerate(data.overlay.definitions, 1) if name in index_names), default=0)
    steps[count:count] = periods
    steps += _generate_row_selection(data, models, translator, has_periods)
    steps += r_structure.generate_sorting(workspace) if has_periods else ()
    diagnostics = r_structure.generate_series_diagnostics(workspace) or [_DIAGNOSTICS]
    sections = [
        [format_comment(Message(t"Written by nnsel {__version__}. The tests need the package lmtest."))],
        generate_data_lines(data, _find_used_columns(data, models, key_names)),
        r_structure.generate_lag_functions(data.time_index) * translator.has_lags,
        [*steps, format_row_check(comparison.n)],
        list(_generate_fits(comparison, formulas, data.weights)),
        list(_generate_criteria(comparison)),
        ["library(lmtest)", *diagnostics * _is_lmtest_compatible(comparison)],
        list(_generate_tests(comparison, models)),
        list(r_structure.generate_adjusted_analysis(workspace, not comparison.has_common_scale)),
    ]
    return "\n\n".join("\n".join(section) for section in sections if section) + "\n"


def _find_used_columns(data: Dataset, models: list[ExpandedFormula], key_names: list[str]) -> list[str]:
    nodes = [node for model in models for node in (model.response, *model.variables)]
    nodes += [*map(parse_expression, data.edits.filters), *data.overlay.definitions.values()]
    used = {data.weights, *key_names, *(name for node in nodes for name in find_names(node))}
    return [name for name in data.named_source.by_name if name in used]


def _translate_formula(model: ExpandedFormula, translator: RTranslator) -> str:
    def translate_variable(node: Node) -> str:
        code = translator.translate_variable(node)
        return code if isinstance(node, Name | Call) else f"I({code})"

    terms = [":".join(map(translate_variable, term)) for term in model.terms]
    terms = ["0"] * (not model.intercept) + terms + list(map(translate_variable, model.offsets))
    return f"{translator.translate_variable(model.response)} ~ {' + '.join(terms) or '1'}"


def _generate_computed_columns(data: Dataset, translator: RTranslator) -> Iterator[str]:
    for name, node in data.overlay.definitions.items():
        kind, column = translator.infer_kind(node), data.table.by_name[name]
        has_level_map = name in data.overlay.original_levels
        as_number = kind == "condition" or (kind == "factor" and column.kind != "factor" and not has_level_map)
        value = translator.translate_expression(Call("as.numeric", (node,)) if as_number else node)
        code = f"with(data, {value})"
        if has_level_map:
            yield f"data${to_r_name(name)} <- {format_level_map(code, data, name, kind != 'factor')}"
            code = f"data${to_r_name(name)}" if column.kind == "factor" else f"as.numeric(data${to_r_name(name)})"
        if column.kind == "factor":
            code = format_factor_call(code, column, kind != "factor" and not has_level_map)
        yield f"data${to_r_name(name)} <- {code}"
    for name, code in translator.lag_columns.items():
        yield f"data${to_r_name(name)} <- with(data, {code})"


def _generate_row_selection(
    data: Dataset, models: list[ExpandedFormula], translator: RTranslator, keeps_rows: bool
) -> Iterator[str]:
    """Subset `data`. If `keeps_rows`, also define `rows`, the remaining rows of the file."""
    conditions = [f"({translator.translate_expression(parse_expression(text))})" for text in data.edits.filters]
    if data.weights:
        conditions.append(f"{to_r_name(data.weights)} > 0")
    rows = f"which(with(data, {' & '.join(conditions)}))" if conditions else "seq_len(nrow(data))"
    if excluded := [str(row + 1) for row in data.edits.excluded]:
        yield format_items("excluded_rows <- c(", excluded, ")")
        rows = f"setdiff({rows}, excluded_rows)"
    if conditions or excluded or keeps_rows:
        yield f"rows <- {rows}"
    if conditions or excluded:
        yield "data <- data[rows, , drop = FALSE]"
    nodes = dict.fromkeys(node for model in models for node in (model.response, *model.variables))
    inputs = (bind_arguments(n)["x"] if isinstance(n, Call) and is_basis(n) else n for n in nodes)
    required = list(dict.fromkeys(map(translator.translate_variable, inputs)))
    yield format_comment(Message("Every model uses the same rows."))
    yield format_items("is_complete <- with(data, complete.cases(", required, "))")
    yield "data <- data[is_complete, , drop = FALSE]"
    if keeps_rows:
        yield "rows <- rows[is_complete]"


def _generate_fits(comparison: Comparison, formulas: list[str], weights: str | None) -> Iterator[str]:
    if any(re.search(r"\b[bn]s\(", formula) for formula in formulas):
        yield "library(splines)"
    yield "fits <- list()"
    weighted = f", weights = {to_r_name(weights)}" if weights else ""
    for name, formula in zip(comparison.names, formulas, strict=True):
        yield f"fits${to_r_name(name)} <- lm({formula}, data{weighted})"
    yield "print(lapply(fits, summary))"
    yield "p <- sapply(fits, function(fit) fit$rank)"
    ranks = to_r_vector(str(fit.p) for fit in comparison.fits)
    warning = to_r_string(translate("R dropped different collinear columns from nnsel, so its fits differ."))
    yield f"if (any(p != {ranks})) warning({warning})"
    column = f"data${to_r_name(weights or '')}"
    yield f"w <- {column} / mean({column})" if weights else "w <- rep(1, nrow(data))"


def _generate_criteria(comparison: Comparison) -> Iterator[str]:
    if comparison.has_common_scale:
        yield _CRITERIA.replace(" + jacobian", "")
        yield format_comment(Message("R-squared is centred on the mean, with or without an intercept."))
        yield _SAME_SCALE_CRITERIA
        if all(fit.design.offset is None for fit in comparison.fits):
            yield _CP
    else:
        log_jacobians = [fit.design.response.log_jacobian for fit in comparison.fits]
        shifts = [to_r_number(0 if values is None else -2 * float(values.sum())) for values in log_jacobians]
        yield format_comment(Message("R omits -2 sum(log |g'(y)|), without which responses g(y) can't be compared."))
        yield format_items("jacobian <- c(", shifts, ")")
        yield _CRITERIA
    yield "print(criteria)"


def _generate_tests(comparison: Comparison, models: list[ExpandedFormula]) -> Iterator[str]:
    fits, is_compatible, calls = comparison.fits, _is_lmtest_compatible(comparison), []
    for pair in combinations(range(min(len(fits), _MAX_MODELS_TESTED)), 2):
        first, second = (fits[index].design for index in pair)
        relation = comparison.get_nesting(*pair)
        if first.response is not second.response:
            names = ["petest"] * (is_compatible and _are_level_and_log(*(models[index] for index in pair)))
        elif first.offset is not second.offset or relation is Nesting.SAME:
            names = []
        else:
            non_nested = relation is Nesting.NON_NESTED
            names = ["coxtest", "jtest", "run_encompassing_test"] if non_nested else ["anova"]
        for name in names:
            source = "fits" if is_compatible or name == "anova" else "unweighted_fits"
            arguments = ", ".join(f"{source}${to_r_name(fits[index].name)}" for index in pair)
            title = to_r_string(f"{name}: {first.name}, {second.name}")
            calls.append(f"tests[[{title}]] <- try({name}({arguments}))")
    if calls:
        yield _ENCOMPASSING
        if not is_compatible:
            yield format_comment(Message("lmtest ignores weights and offsets, so it gets equivalent unweighted fits."))
            yield _UNWEIGHTED
        yield format_comment(Message("These p-values are asymptotic or exact; nnsel also simulates them."))
        if len(fits) > _MAX_MODELS_TESTED:
            yield format_comment(Message(t"Only the first {_MAX_MODELS_TESTED} models are tested."))
        yield from ["tests <- list()", *calls, "print(tests)"]


def _is_lmtest_compatible(comparison: Comparison) -> bool:
    """Return whether the fits have neither weights nor offsets, which lmtest ignores."""
    return comparison.weights is None and all(fit.design.offset is None for fit in comparison.fits)


def _are_level_and_log(first: ExpandedFormula, second: ExpandedFormula) -> bool:
    """Return whether the responses are y and log(y), in a form that petest recognises."""
    level, log = sorted((first.response, second.response), key=lambda node: isinstance(node, Call))
    is_simple = isinstance(level, Name) and to_r_name(level.name) == level.name
    return is_simple and log == Call("log", (level,))
