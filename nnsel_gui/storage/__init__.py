"""Project files, and the copies from which unsaved work is recovered."""

from nnsel_gui.storage.content import SavedPages
from nnsel_gui.storage.project import (
    PROJECT_SUFFIX,
    OpenedProject,
    is_project_file,
    iter_open_steps,
    iter_save_steps,
    open_project,
    save_project,
)

__all__ = [
    "PROJECT_SUFFIX",
    "OpenedProject",
    "SavedPages",
    "is_project_file",
    "iter_open_steps",
    "iter_save_steps",
    "open_project",
    "save_project",
]
