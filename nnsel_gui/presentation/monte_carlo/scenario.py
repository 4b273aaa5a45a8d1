"""The notes and cautions that describe what was simulated."""

from collections.abc import Iterator

from nnsel_gui.analysis.monte_carlo.execution import SimulatedRuns
from nnsel_gui.analysis.monte_carlo.experiment import Scenario
from nnsel_gui.core.simulation.dependence import AutoregressiveRows
from nnsel_gui.core.simulation.generating_process import GeneratingProcess
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.presentation.monte_carlo.blocks import format_rate
from nnsel_gui.presentation.page import Text


def describe_process(scenario: Scenario, process: GeneratingProcess) -> Message:
    """State everything that is needed to reproduce the simulation."""
    spec, n, correlation = scenario.spec, scenario.row_count, scenario.correlation
    slope, scale, sigma = spec.slope or 0, process.scale or 0, process.sigma
    source = Message(t"Responses are drawn from {scenario.true_formula}, which is not a candidate.")
    if process.model_index < len(scenario.models):
        model = scenario.models[process.model_index]
        source = Message(t"Responses are drawn from {model.name} ({model.formula}).")
    slopes = {
        "fixed": Message("The slopes are the estimates.") if spec.slope is None else Message(t"Slopes are {slope:g}."),
        "posterior": Message("The coefficients are drawn from the fit's posterior."),
        "normal": Message(t"The slopes are normal with mean {slope:g} and standard deviation {scale:.3g}."),
        "dirichlet": Message(t"The slopes are Dirichlet with s = {scale:.3g}."),
    }[spec.coefficients]
    values = [Message(t"{name} = {value:g}") for name, value in scenario.specified_coefficients]
    if values and spec.coefficients in ("fixed", "normal"):
        slopes = join_sentences(slopes, Message(t"Exceptions: {values}."))
    errors = {
        "normal": Message(t"The errors are normal with σ = {sigma}."),
        "t": Message(t"The errors are Student's t on {spec.error_df:g} degrees of freedom, with σ = {sigma}."),
        "residuals": Message(t"The errors are resampled residuals with σ = {sigma}."),
    }[spec.errors]
    if process.sigma_df is not None:
        errors = join_sentences(errors, Message("Each data set draws its σ from the posterior around that value."))
    if correlation is None:
        rows = Message(t"The predictors are the data's {n} rows.")
    elif scenario.redraws_predictors:
        rows = Message(t"Each data set has {n} new rows of predictors with correlation {correlation:g}.")
    else:
        rows = Message(t"The predictors are {n} rows with correlation {correlation:g}, drawn once.")
    return join_sentences(
        source, slopes, errors, rows, _describe_dependence(scenario), Message(t"Seed {scenario.seed:d}.")
    )


def _describe_dependence(scenario: Scenario) -> Message | None:
    if (dependence := scenario.spec.dependence) is None:
        return None
    if isinstance(dependence, AutoregressiveRows):
        errors = Message(t"The errors are AR(1) with ρ = {dependence.rho:g}.")
    elif scenario.group:
        errors = Message(t"The errors are clustered by {scenario.group} with an ICC of {dependence.icc:g}.")
    else:
        size = dependence.group_size
        errors = Message(t"The errors are clustered in groups of {size} rows with an ICC of {dependence.icc:g}.")
    return join_sentences(
        errors,
        None
        if scenario.correlation is None
        else Message("The predictors are correlated between rows in the same way."),
        Message("The criteria are those of the models as written, which assume independent errors."),
    )


def iter_scenario_cautions(scenario: Scenario) -> Iterator[Text]:
    for score, unavailable in scenario.unavailable_scores.items():
        yield Text(Message(t"{score.label} is omitted. {unavailable.reason}"), "caution")
    for score, indices in scenario.unscored_indices.items():
        if models := [scenario.model_names[index] for index in indices]:
            yield Text(Message(t"{score.label} can never select {models}. {score.undefined_reason}"), "caution")
    if scenario.has_lagged_response:
        yield Text(Message("Lags of the response keep their observed values, like any other predictor."), "caution")


def iter_run_cautions(result: SimulatedRuns) -> Iterator[Text]:
    yield from iter_scenario_cautions(result.scenario)
    if (index := result.most_out_of_domain_index) is not None:
        names, run = result.scenario.true_model_names, result.displayed_run
        true_model, model = names[run.process.model_index], names[index]
        rate = format_rate(run.out_of_domain_rates[index])
        message = Message(
            t"When {true_model} is true, {rate} of the data sets have a response outside the domain of "
            t"{model}'s transform. They count as losses for {model}."
        )
        yield Text(message, "caution")
