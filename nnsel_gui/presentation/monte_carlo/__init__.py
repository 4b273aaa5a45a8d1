"""The pages of the Monte Carlo tab."""

from nnsel_gui.presentation.monte_carlo import devezer, json_output, planning, simulation, transitions  # noqa: F401
