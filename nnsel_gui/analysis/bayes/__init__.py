"""The Bayes factors tab."""

from nnsel_gui.analysis.bayes.closed_form import BAYES_FACTORS
from nnsel_gui.analysis.bayes.one_pair import ONE_PAIR
from nnsel_gui.analysis.bayes.prior_sensitivity import PRIOR_SENSITIVITY
from nnsel_gui.analysis.bayes.training_samples import TRAINING_SAMPLES

ANALYSES = (BAYES_FACTORS, TRAINING_SAMPLES, PRIOR_SENSITIVITY, ONE_PAIR)
