"""The resampling pages of the Criteria tab."""

from nnsel_gui.presentation.resampling import confidence_set, cross_validation, json_output, stability  # noqa: F401
