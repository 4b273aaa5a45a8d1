"""Line styles, shared by the plot and its legend."""

from PySide6.QtGui import QPen

from nnsel_gui.plots.palette import get_model_dash
from nnsel_gui.plots.theme import Theme
from nnsel_gui.presentation.figure import Figure, Line, Rule

BAND_OPACITY = 0.18


class PenFactory:
    def __init__(self, figure: Figure, theme: Theme) -> None:
        self.theme = theme
        lines = (layer for layer in figure.layers if isinstance(layer, Line) and not layer.dashed)
        self._colour_count = len({line.colour for line in lines})

    def create_pen(self, layer: Line | Rule) -> QPen:
        """Reference lines are thin. A model's dash pattern is used only if several colours are plotted."""
        colour = self.theme.get_colour(layer.colour)
        if isinstance(layer, Rule):
            return self.theme.create_pen(colour, 1.2, (1.5, 2.5))
        if layer.dashed:
            return self.theme.create_pen(colour, 1.2, (4, 3))
        if self._colour_count > 20:
            return self.theme.create_pen(colour, 1.0)
        return self.theme.create_pen(colour, 2.0, get_model_dash(layer.colour) * (self._colour_count > 1))
