"""A figure with each layer type, and edge cases."""

import numpy as np

from nnsel_gui.i18n import Message
from nnsel_gui.presentation.figure import Axis, Band, Bars, Figure, HeatMap, Line, Points, Rule

SPECIAL_NAMES = ("=1+1", "a<b", "50%_&", "体重")
METHOD_LABELS = ("AIC", "BIC", "Adjusted R²", "Leave-one-out PRESS", "JZS", "Fractional Bayes factor")


def make_convergence_figure(line_count=3, length=400):
    rng, draws = np.random.default_rng(1), np.geomspace(1, 1e6, length)
    layers = []
    for index in range(line_count):
        proportion = (index + 1) / (line_count + 1)
        error = np.sqrt(proportion * (1 - proportion) / draws)
        path = proportion + error * np.cumsum(rng.normal(size=length)) / np.sqrt(length)
        layers.append(Band(draws, path - 2 * error, path + 2 * error, colour=index))
        layers.append(Line(draws, path, colour=index, label=f"Model {index + 1}"))
    axes = Axis("Draws", log=True), Axis("Share of draws won", limits=(0, 1))
    return Figure("lines", "Convergence", *axes, (*layers, Rule("y", 0.5, label="Exact")))


def make_scatter_figure(n):
    rng = np.random.default_rng(2)
    x = rng.normal(3000, 900, n)
    points = Points(x, rng.standard_t(6, n) * 1e-6, colour=0, data_rows=np.arange(n) + 5)
    curve = Line([x.min(), x.max()], [-1e-6, 1e-6], colour=1)
    return Figure(f"scatter{n}", "Residuals", Axis("Fitted"), Axis("income<5"), (points, curve))


def make_heat_map_figure(n, scale="sequential"):
    values = np.random.default_rng(3).random((n, n))
    np.fill_diagonal(values, np.nan)
    names = [f"M{index}" for index in range(n)]
    axes = Axis("Loser", categories=names), Axis("Winner", categories=names)
    return Figure(f"heat{n}", "Wins", *axes, (HeatMap(values, scale=scale, label="Share won"),))


def make_message_figure():
    """Every text field is a Message."""
    texts = [Message("One"), Message("Two")]
    bars = Bars([1, 2], texts=texts, label=Message("Bars"))
    points = Points([3, 4], [0, 1], names=texts, low=[2.5, 3.5], high=[3.5, 4.5], label=Message("Points"))
    axes = Axis(Message("Size")), Axis(Message("Group"), categories=texts)
    return Figure("messages", Message("Title"), *axes, (bars, points), Message("Caption"))


def make_all_figures():
    names, all_nan = Axis("", categories=SPECIAL_NAMES), np.full(3, np.nan)
    proportions, ranks = ([0.97, 0.02, 0.01, np.nan], np.argsort(np.sin(np.arange(24)).reshape(4, 6), 0))
    bars = Bars(proportions, colours=range(4), texts=["0.970", "0.020", "0.010", ""])
    midpoints = np.linspace(-2, 9, 6)
    forest = Points(midpoints, range(6), low=midpoints - 1, high=midpoints + 2, colour=0)
    cp = Points([2, 3, 3, 4], [60, 3.1, 3.3, 4], names=SPECIAL_NAMES, colours=range(4))
    grouped = [Bars([3e5, -1e5 * index, 2e5, 1e5], label=METHOD_LABELS[index], colour=index) for index in range(3)]
    empty = (Line([], []), Points(all_nan, all_nan), Band(all_nan, all_nan, all_nan), Bars([]))
    return [
        make_convergence_figure(),
        make_scatter_figure(60),
        make_scatter_figure(100_000),
        make_heat_map_figure(5, "diverging"),
        make_heat_map_figure(200),
        Figure("bars", "Posterior <b>odds</b>", Axis("P", limits=(0, 1)), names, (bars,)),
        Figure("grouped", "Grouped", names, Axis("Count"), tuple(grouped)),
        Figure(
            "forest",
            "The log Bayes factor of one model over another under every method that applies",
            Axis("ln Bayes factor"),
            Axis("", categories=METHOD_LABELS),
            (forest, Rule("x", 0)),
        ),
        Figure(
            "cp",
            "Cp against p",
            Axis("Coefficients p", integer_ticks=True),
            Axis("Cp", log=True),
            (cp, Line([2, 4], [2, 4], dashed=True, label="Cp = p")),
        ),
        Figure(
            "ranks",
            "Ranks",
            Axis("Method", categories=METHOD_LABELS),
            names,
            (HeatMap(ranks + 1.0, (1, 4), "reversed", 0, label="Rank"),),
        ),
        Figure("empty", "Nothing", Axis("x", log=True), Axis("y"), empty),
        make_convergence_figure(60, 50),
        make_message_figure(),
    ]
