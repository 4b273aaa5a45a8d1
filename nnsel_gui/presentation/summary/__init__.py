"""The page of the Summary tab."""

from nnsel_gui.presentation.summary import page  # noqa: F401
