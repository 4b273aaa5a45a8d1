"""The return value of `compare`, `simulate` and `subsets`."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from nnsel_gui.analysis.registry import ANALYSES
from nnsel_gui.core.errors import Unavailable
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.export.reports import write_report
from nnsel_gui.export.reports.child_process import render_in_child_process
from nnsel_gui.export.reports.elements import build_document
from nnsel_gui.export.text import format_text_report, iter_text_blocks
from nnsel_gui.i18n import DisplayText
from nnsel_gui.presentation.execution import RunOutput
from nnsel_gui.presentation.page import ResultTable

if TYPE_CHECKING:
    import pandas as pd


class Results(dict[str, Any]):
    """A dict with the keys of the command's JSON, and the typed result of each page as an attribute.

    `print` gives the command's text output, and Jupyter displays the tables and plots. Copies and
    pickles are complete, so they include the data.

    Attributes
    ----------
    summary, criteria, ...
        The frozen dataclass of each page that ran, under the page's id.
    notes : tuple of str
        The importer's conversions and the keywords that had no effect. Each was also a warning.
    report : Report
        The pages and their study.
    """

    def __init__(self, output: RunOutput, notes: Iterable[DisplayText]) -> None:
        super().__init__(output.json)
        self.report, self.notes, self._results = output.report, tuple(map(str, notes)), output.results
        vars(self).update({key: value for key, value in output.results.items() if not isinstance(value, Unavailable)})

    def __getattr__(self, name: str) -> Any:
        results = vars(self).get("_results", {})  # it is not set yet during unpickling
        if name in results:
            hint = f"The page does not apply: {results[name].reason}"
        elif name in ANALYSES:
            hint = f"To run that page, call {ANALYSES[name].command}() with show={name!r}."
        elif name in self:
            hint = f"It is a key: use results[{name!r}]."
        else:
            hint = f"Its pages are {list(results)}."
        raise AttributeError(f"Results has no attribute {name!r}. {hint}", name=name, obj=self)

    def __repr__(self) -> str:
        page_ids = ", ".join(section.analysis.id for section in self.report.sections)
        return f"<Results for {str(self.report.title)!r}: {page_ids}>"

    def __str__(self) -> str:
        return format_text_report(self.report)

    def _repr_html_(self) -> str:
        document = build_document(self.report, with_methods=False)
        return run_to_completion(render_in_child_process(document, "notebook")).content.decode()

    def copy(self) -> Results:
        """Return a shallow copy. `dict(results)` gives only the JSON's keys."""
        return Results(RunOutput(self.report, self, self._results), self.notes)

    @property
    def tables(self) -> dict[str, ResultTable]:
        """The tables that `print` shows, by "page.table", or by "page" where the two ids are equal."""
        return {
            block.id if block.id == section.analysis.id else f"{section.analysis.id}.{block.id}": block
            for section in self.report.sections
            for block in iter_text_blocks(section.page)
            if isinstance(block, ResultTable)
        }

    def to_frame(self, table_id: str) -> pd.DataFrame:
        """Convert one table to a pandas DataFrame, in full precision.

        Parameters
        ----------
        table_id : str
            A key of `tables`, such as "criteria" or "bayes_factors.posterior".
        """
        if table_id not in (tables := self.tables):
            raise KeyError(f"table_id must be one of {list(tables)}, not {table_id!r}")
        return tables[table_id].to_frame()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a report.

        Parameters
        ----------
        path : path
            Its suffix selects the format: .html, .pdf, .docx, .tex, .xlsx or .md.

        Raises
        ------
        InputError
            If `path` can't be written, or is a file that the analysis was read from.
        """
        write_report(os.path.expanduser(path), self.report, render_in_child_process)
