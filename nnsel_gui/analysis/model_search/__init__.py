"""The Search tab."""

from nnsel_gui.analysis.model_search.subsets import SUBSETS

ANALYSES = (SUBSETS,)
