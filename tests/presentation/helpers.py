"""Running one analysis to its page, and finding things on it."""

from nnsel_gui.analysis.selection import get_command_settings
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.presentation.page import Text
from nnsel_gui.presentation.registry import describe_state


def with_settings(workspace, **keywords):
    """As after an edit in the window: what was worked out is kept."""
    study, settings = workspace.study, get_command_settings("compare")
    for keyword, value in keywords.items():
        study = study.with_setting(settings[keyword], value)
    return Workspace(study, previous=workspace)


def run_to_page(analysis, workspace):
    return describe_state(analysis, run_to_completion(analysis.iter_steps(workspace)), workspace)


def get_texts(page):
    return [block.text for block in page.blocks if isinstance(block, Text)]


def get_block(page, block_id):
    return next(block for block in page.blocks if getattr(block, "id", None) == block_id)
