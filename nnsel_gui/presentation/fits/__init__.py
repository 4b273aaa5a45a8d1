"""The pages of the Fits tab."""

from nnsel_gui.presentation.fits import coefficients, curves, influence, json_output, predictions, residuals

__all__ = ["coefficients", "curves", "influence", "json_output", "predictions", "residuals"]
