"""The order of the models, and the one leader and rival that every tab compares."""

from collections.abc import Callable

import numpy as np

from nnsel_gui.analysis.posterior import POSTERIOR_SETTINGS, compute_posterior
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.criteria.definitions import bic
from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import get_model_options
from nnsel_gui.study.settings import ChoiceSetting, OptionSource


def _create_options(default_label: Message) -> OptionSource:
    return lambda names: {"": default_label, **get_model_options(names)}


FIRST_MODEL = ChoiceSetting(
    "pair.first", Message("Model"),
    Message("The first model of the pair, by name or number. The default is the Summary's leader."),
    "", options=_create_options(Message("best")),
)  # fmt: skip
SECOND_MODEL = ChoiceSetting(
    "pair.second", Message("against"), Message("The second model of the pair. The default is the next best."),
    "", options=_create_options(Message("next best")),
)  # fmt: skip
PAIR_SETTINGS = (FIRST_MODEL, SECOND_MODEL)
RANKING_SETTINGS = POSTERIOR_SETTINGS  # the inputs of `rank_models`, and so of every function here


def rank_models(workspace: Workspace) -> list[int]:
    """Return the model indices from best to worst.

    Exact fits come first, from the smallest. The others follow by the marginal likelihood that allows for the structure
    of the rows, and by BIC if they have none.
    """

    def compute_ranking() -> list[int]:
        fits = workspace.comparison.fits
        if len(fits) == 1:
            return [0]
        exact = sorted((i for i, fit in enumerate(fits) if fit.is_perfect and fit.df > 0), key=lambda i: fits[i].p)
        by_bic = np.argsort(workspace.compute_scores([bic])[bic.id].ranks, kind="stable").tolist()
        return list(dict.fromkeys([*exact, *compute_posterior(workspace).order, *by_bic]))

    return list(workspace.cache.get_or_compute(("ranking", *(workspace[s] for s in RANKING_SETTINGS)), compute_ranking))


def find_leading_pair(workspace: Workspace) -> tuple[int, int] | None:
    """Find the best model and the next that is not equivalent to it, if any is. Return None for a single model."""
    leader, *others = rank_models(workspace)
    return (leader, _list_distinct(workspace, leader, others)[0]) if others else None


def _list_distinct(workspace: Workspace, selected: int, others: list[int]) -> list[int]:
    representatives = workspace.adjusted_comparison.equivalent_model_indices
    return [index for index in others if representatives[index] != representatives[selected]] or others


def select_pair(
    workspace: Workspace, is_eligible: Callable[[int, int], bool] = lambda first, second: True
) -> tuple[int, int]:
    """Return the indices of the selected pair.

    An unspecified model is the best among those that are not equivalent to the other, preferring those for
    which `is_eligible` is true.
    """
    workspace.require_multiple_models()
    first, second = (workspace.find_model_index(workspace[setting]) for setting in PAIR_SETTINGS)

    def select_best_other(selected: int | None) -> int:
        others = [index for index in rank_models(workspace) if index != selected]
        if selected is None:
            return others[0]
        distinct = _list_distinct(workspace, selected, others)
        return next((index for index in distinct if is_eligible(selected, index)), distinct[0])

    if first is None:
        first = select_best_other(second)
    if second is None:
        second = select_best_other(first)
    if first == second:
        raise InputError(Message("Choose two different models."))
    return first, second
