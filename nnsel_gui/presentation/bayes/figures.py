"""Figures and axes that several pages share."""

from collections.abc import Sequence

import numpy as np

from nnsel_gui.analysis.posterior import ModelPosterior
from nnsel_gui.i18n import Message
from nnsel_gui.i18n.numbers import format_probability
from nnsel_gui.presentation.figure import Axis, Bars, Figure
from nnsel_gui.study.study import Model

LOG_10 = float(np.log(10))
_MAX_BAR_COUNT = 12


def build_log_factor_axis(models: Sequence[Model], pair: tuple[int, int]) -> Axis:
    first, second = (models[index].name for index in pair)
    return Axis(Message(t"log₁₀ Bayes factor, {first} over {second}"))


def build_posterior_bars(posterior: ModelPosterior) -> Figure:
    probabilities, models = np.nan_to_num(posterior.display_probabilities), posterior.models
    displayed, caption = sorted(posterior.order), None
    if len(displayed) > _MAX_BAR_COUNT:
        displayed = sorted(displayed, key=lambda index: -probabilities[index])[:_MAX_BAR_COUNT]
        count, total = len(displayed), len(models)
        caption = Message(t"The {count} most probable of {total} models.")
    values, title = probabilities[displayed], Message("Posterior probability")
    bars = Bars(values, [models[index].colour for index in displayed], list(map(format_probability, values)))
    names = Axis(Message("Model"), categories=[models[index].name for index in displayed])
    return Figure("posterior_bars", title, Axis(title, limits=(0, 1)), names, (bars,), caption or "")
