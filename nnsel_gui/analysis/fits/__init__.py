"""The Fits tab."""

from nnsel_gui.analysis.fits.coefficients import COEFFICIENTS
from nnsel_gui.analysis.fits.curves import CURVES
from nnsel_gui.analysis.fits.influence import INFLUENTIAL_OBSERVATIONS
from nnsel_gui.analysis.fits.predictions import PREDICTIONS
from nnsel_gui.analysis.fits.residuals import RESIDUALS

ANALYSES = (COEFFICIENTS, CURVES, RESIDUALS, INFLUENTIAL_OBSERVATIONS, PREDICTIONS)
