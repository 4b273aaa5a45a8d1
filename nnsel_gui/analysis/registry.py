"""Every analysis, by tab. Importing this also registers every method and setting."""

from typing import Any

from nnsel_gui.analysis import bayes, criteria, fits, hypothesis_tests, model_search, monte_carlo, resampling, summary
from nnsel_gui.analysis.base import Analysis
from nnsel_gui.i18n import Message

TABS: dict[Message, tuple[Analysis[Any], ...]] = {
    Message("Summary"): summary.ANALYSES,
    Message("Criteria"): criteria.ANALYSES + resampling.ANALYSES,
    Message("Tests"): hypothesis_tests.ANALYSES,
    Message("Bayes factors"): bayes.ANALYSES,
    Message("Monte Carlo"): monte_carlo.ANALYSES,
    Message("Fits"): fits.ANALYSES,
    Message("Search"): model_search.ANALYSES,
}
ANALYSES = {analysis.id: analysis for tab in TABS.values() for analysis in tab}
