"""The pages of the Tests tab."""

from nnsel_gui.presentation.hypothesis_tests import all_pairs, json_output, mixtures, one_pair  # noqa: F401
