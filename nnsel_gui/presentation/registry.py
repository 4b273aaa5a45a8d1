"""Importing this registers the page builder and the JSON builder of every result type."""

from typing import Any

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.presentation import (  # noqa: F401
    bayes,
    criteria,
    fits,
    hypothesis_tests,
    model_search,
    monte_carlo,
    resampling,
    summary,
)
from nnsel_gui.presentation.page import Page, build_json, build_page


def describe_state[S](analysis: Analysis[S], state: S, workspace: Workspace) -> Page:
    """Build the page for `state`, which is the result of one of the steps of `analysis`."""
    return build_page(analysis.summarize(state, workspace))


def serialize_state[S](analysis: Analysis[S], state: S, workspace: Workspace) -> dict[str, Any]:
    """Build the JSON for `state`."""
    return build_json(analysis.summarize(state, workspace))
