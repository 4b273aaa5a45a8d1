"""The Monte Carlo tab."""

from nnsel_gui.analysis.monte_carlo.devezer import DEVEZER
from nnsel_gui.analysis.monte_carlo.experiment import get_simulation_names
from nnsel_gui.analysis.monte_carlo.planning import PLANNING
from nnsel_gui.analysis.monte_carlo.simulation import SIMULATION
from nnsel_gui.analysis.monte_carlo.synthetic_data import create_synthetic_study, get_synthetic_columns
from nnsel_gui.analysis.monte_carlo.transitions import TRANSITION_PAGE

__all__ = ["ANALYSES", "create_synthetic_study", "get_simulation_names", "get_synthetic_columns"]

ANALYSES = (SIMULATION, PLANNING, TRANSITION_PAGE, DEVEZER)
