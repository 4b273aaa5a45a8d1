"""The pages of the exponential and the convex mixture."""

import numpy as np

from nnsel_gui.analysis.hypothesis_tests.common import PairResult
from nnsel_gui.analysis.hypothesis_tests.convex_mixture import ConvexMixtureResult
from nnsel_gui.analysis.hypothesis_tests.exponential_mixture import ExponentialMixtureResult
from nnsel_gui.core.mixtures.exponential import exponential_mixture
from nnsel_gui.core.mixtures.quandt import quandt
from nnsel_gui.i18n import Message
from nnsel_gui.presentation.figure import Axis, Figure, Line, Points, Rule
from nnsel_gui.presentation.hypothesis_tests.blocks import build_convergence_plot, build_simulated_p_column
from nnsel_gui.presentation.hypothesis_tests.conclusion import describe_joint_outcome
from nnsel_gui.presentation.page import Calculation, Page, ResultTable, TableColumn, Text, build_page

_LOG_LIKELIHOOD = Message("Log-likelihood")
_MAX_PLOTTED_DROP = 25  # in log-likelihood; a larger range would flatten the maximum


def _build_lambda_axis(result: PairResult) -> Axis:
    first, second = result.pair_names
    return Axis(Message(t"λ (0 is {second} alone, 1 is {first} alone)"), limits=(0, 1))


@build_page.register
def build_exponential_mixture_page(result: ExponentialMixtureResult) -> Page:
    (first, second), mle = result.pair_names, result.constrained_mle
    points = (result.first_alone, result.second_alone, result.midpoint, mle, result.unconstrained_mle)
    lambda_1, lambda_2, log_likelihoods = np.transpose(points)
    symbols = (r"\lambda_1", r"\lambda_2", r"\hat\sigma^2_1", r"\hat\sigma^2_2")
    numbers = dict(zip(symbols, (lambda_1, lambda_2, *result.variances), strict=True))
    calculation = Calculation(exponential_mixture.id, numbers)
    labels = [Message(t"{name} alone") for name in result.pair_names]
    labels += [Message("Midpoint"), Message("MLE with λ₁ + λ₂ = 1"), Message("Unconstrained MLE")]
    columns = (
        TableColumn(Message("Mixture"), labels, "text"),
        *(
            TableColumn(
                f"{symbol} ({name})",
                values,
                help=Message(t"The exponent of {name}'s density."),
                calculation=calculation,
            )
            for symbol, name, values in (("λ₁", first, lambda_1), ("λ₂", second, lambda_2))
        ),
        TableColumn(
            _LOG_LIKELIHOOD,
            log_likelihoods,
            help=Message("Of the mixture, with each model fixed at its own estimates."),
            calculation=calculation,
        ),
    )
    marked, marker_names = [0, 1, 3], [first, second, Message("MLE") if 0 < mle.first_exponent < 1 else ""]
    layers = (
        Line(result.grid, result.curve),
        Rule("x", 0.5, label="λ = ½"),
        Points(lambda_1[marked], log_likelihoods[marked], marker_names, [*result.pair_colours, None]),
    )
    verdict = Message(
        t"The estimated weights are {mle.first_exponent:.0%} on {first} and {mle.second_exponent:.0%} on {second}."
    )
    note = Message(
        "The weights are descriptive, since they are biased toward the larger model. Atkinson's test, with the other "
        "tests of the pair, tests λ = 1 and λ = 0."
    )
    caption = Message(
        "Atkinson read λ = ½ as “equally well or badly”, which is disputed: Vuong's is the test of equal fit."
    )
    title, x = Message("Likelihood of the mixture"), _build_lambda_axis(result)
    figure = Figure("likelihood", title, x, Axis(_LOG_LIKELIHOOD), layers, caption)
    table = ResultTable("blends", Message("Exponential mixtures"), columns)
    return Page((Text(verdict, "verdict"), Text(note), figure, table), (exponential_mixture.id,))


def describe_mixture_outcome(result: ConvexMixtureResult) -> Message:
    if not result.has_enough_draws:
        return Message("There are too few bootstrap samples for a verdict yet.")
    p_values = [counter.p_value for counter in result.mixture.counters]
    return describe_joint_outcome(result.outcome, result.pair_names, p_values)


@build_page.register
def build_convex_mixture_page(result: ConvexMixtureResult) -> Page:
    (first, second), (low, high) = result.pair_names, result.interval
    proportion, confidence = result.mixture.proportion, 1 - result.level
    estimate = Message(
        t"The estimated proportion of rows from {first} is λ = {proportion:.3f} ({confidence:level} CI {low:.3f} to "
        t"{high:.3f}). {first} is not rejected when the interval includes 1, and {second} when it includes 0."
    )
    responsibility_plot = Figure(
        "memberships",
        Message("Which model each row comes from"),
        Axis(Message("Row"), integer_ticks=True),
        Axis(Message(t"Probability of {first}"), limits=(-0.03, 1.03)),
        (Points(result.rows + 1, result.mixture.responsibilities, data_rows=result.rows),),
        Message(t"Rows near 1 follow {first}, and rows near 0 follow {second}."),
    )
    title = Message("Convergence of the bootstrap")
    blocks = (
        Text(describe_mixture_outcome(result), "verdict"),
        Text(estimate),
        _build_profile_plot(result),
        responsibility_plot,
        _build_boundary_test_table(result),
        build_convergence_plot(title, result.traces, result.models, result.level, result.seed),
    )
    return Page(blocks, (quandt.id,))


def _build_profile_plot(result: ConvexMixtureResult) -> Figure:
    mixture, maximum, (low, high) = result.mixture, result.mixture.log_likelihood, result.interval
    y_min = min(max(float(mixture.profile.min()), maximum - _MAX_PLOTTED_DROP), result.cutoff)
    margin = (maximum - y_min) / 10
    layers = (
        Line(mixture.grid, mixture.profile),
        Rule("y", result.cutoff, label=Message("chi-square cut-off")),
        Points([mixture.proportion], [maximum], low=[low], high=[high], label=Message("estimate and interval")),
    )
    x, y = _build_lambda_axis(result), Axis(_LOG_LIKELIHOOD, limits=(y_min - margin, maximum + margin))
    caption = Message("The cut-off is not valid at λ = 0 and λ = 1, so these are tested by the bootstrap.")
    return Figure("profile", Message("Profile likelihood"), x, y, layers, caption)


def _build_boundary_test_table(result: ConvexMixtureResult) -> ResultTable:
    mixture, (first, second) = result.mixture, result.pair_names
    numbers = {r"\ell_{mixture}": mixture.log_likelihood, r"\ell_{null}": mixture.null_log_likelihoods}
    draws = [counter.draws for counter in mixture.counters]
    columns = (
        TableColumn(Message("Null"), [f"{first} (λ = 1)", f"{second} (λ = 0)"], "text", colours=result.pair_colours),
        TableColumn(
            Message("Likelihood ratio"),
            mixture.likelihood_ratios,
            help=Message("Twice the log-likelihood that the mixture gains over this model alone."),
            calculation=Calculation(quandt.id, numbers),
        ),
        build_simulated_p_column(mixture.counters),
        TableColumn(Message("Draws"), draws, "integer", Message("Bootstrap samples so far.")),
    )
    caption = Message(t"The errors are the null model's residuals, permuted with seed {result.seed:d}.")
    return ResultTable("ends", Message("Tests of λ = 1 and λ = 0"), columns, caption)
