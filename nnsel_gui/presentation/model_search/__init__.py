"""The pages of the Search tab."""

from nnsel_gui.presentation.model_search import json_output, subsets  # noqa: F401
