"""Scripts that reproduce a study. Nothing here imports Qt."""

from nnsel_gui.export.scripts.python import generate_python_script
from nnsel_gui.export.scripts.r import generate_r_script

__all__ = ["generate_python_script", "generate_r_script"]
