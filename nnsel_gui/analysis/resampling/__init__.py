"""The Criteria tab's pages that resample the data."""

from nnsel_gui.analysis.resampling.confidence_set import CONFIDENCE_SET_PAGE
from nnsel_gui.analysis.resampling.cross_validation import CROSS_VALIDATION_PAGE
from nnsel_gui.analysis.resampling.stability import STABILITY_PAGE

ANALYSES = (STABILITY_PAGE, CROSS_VALIDATION_PAGE, CONFIDENCE_SET_PAGE)
