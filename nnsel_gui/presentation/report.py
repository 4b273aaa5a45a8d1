"""Finished pages and their study: the input of every export."""

import copyreg
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.selection import get_analysis
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.i18n import DisplayText, Message
from nnsel_gui.presentation.page import Page
from nnsel_gui.study.source_files import list_source_paths
from nnsel_gui.study.study import Study

# A report must be picklable, but an analysis holds functions and a data set's cache holds weak references.
copyreg.pickle(Analysis, lambda analysis: (get_analysis, (analysis.id,)))
copyreg.pickle(Dataset, lambda data: (Dataset, (data.source, data.name, data.origin, data.edits)))


@dataclass(frozen=True)
class ReportSection:
    analysis: Analysis[Any]
    page: Page


@dataclass(frozen=True)
class Report:
    title: DisplayText
    study: Study
    sections: tuple[ReportSection, ...]
    sample_note: Message | None = None  # how many rows are used, and why others are not
    opened_path: Path | None = None  # absolute path of the project or data file that was opened

    @property
    def source_paths(self) -> tuple[Path, ...]:
        """The files that saving this report must not replace."""
        return list_source_paths(self.study, self.opened_path)
