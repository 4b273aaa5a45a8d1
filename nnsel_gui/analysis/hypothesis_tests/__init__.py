"""The Tests tab."""

from nnsel_gui.analysis.hypothesis_tests.all_pairs import ALL_PAIRS
from nnsel_gui.analysis.hypothesis_tests.convex_mixture import CONVEX_MIXTURE
from nnsel_gui.analysis.hypothesis_tests.exponential_mixture import EXPONENTIAL_MIXTURE
from nnsel_gui.analysis.hypothesis_tests.one_pair import ONE_PAIR

ANALYSES = (ONE_PAIR, ALL_PAIRS, EXPONENTIAL_MIXTURE, CONVEX_MIXTURE)
