"""The pages of the Bayes factors tab."""

from nnsel_gui.presentation.bayes import (  # noqa: F401
    closed_form,
    json_output,
    one_pair,
    prior_sensitivity,
    training_samples,
)
