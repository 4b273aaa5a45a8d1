"""The Python API. The command line runs the same `iter_command_steps`."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

from nnsel_gui.api.commands import Formulas, iter_command_steps
from nnsel_gui.api.data_export import iter_data_export_steps
from nnsel_gui.api.keywords import document_keywords
from nnsel_gui.api.results import Results
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import run_to_completion
from nnsel_gui.export.data import ExportedData

__all__ = ["InputError", "Results", "compare", "export_data", "iter_command_steps", "simulate", "subsets"]


@document_keywords
def compare(data: Any, models: Formulas = (), **keywords: Any) -> Results:
    """Compare rival linear regressions by criteria, hypothesis tests and Bayes factors.

    Parameters
    ----------
    data : path or pandas.DataFrame
        A data file, a project or a data frame.
    models : str, sequence of str or mapping, optional
        Formulas, or a mapping from names to formulas. They replace a project's models.

    Returns
    -------
    Results
        A dict with the keys of the command's JSON, and an attribute for each page.

    Raises
    ------
    InputError
        If the data, a formula or a keyword's value can't be used.

    Examples
    --------
    >>> results = compare("pine.csv", ["strength ~ density", "strength ~ adjusted_density"])
    >>> results.summary.outcome
    >>> results.to_frame("criteria")
    """
    return _run_command("compare", data, models, keywords)


@document_keywords
def simulate(data: Any = None, models: Formulas = (), **keywords: Any) -> Results:
    """Estimate how often each model is selected when one of them is true.

    Parameters
    ----------
    data : path or pandas.DataFrame, optional
        A data file, a project or a data frame. If it is None, the predictors are generated.
    models : str, sequence of str or mapping, optional
        Formulas, or a mapping from names to formulas. They replace a project's models.

    Returns
    -------
    Results
        A dict with the keys of the command's JSON, and an attribute for each page.

    Raises
    ------
    InputError
        If the data, a formula or a keyword's value can't be used.

    Examples
    --------
    >>> simulate(frame, ["y ~ x", "y ~ z"], truth=1, criterion=["aic", "bic"], draws=10**6)
    """
    return _run_command("simulate", data, models, keywords)


@document_keywords
def subsets(data: Any, model: Formulas = (), **keywords: Any) -> Results:
    """Find the best subsets of one model's terms.

    Parameters
    ----------
    data : path or pandas.DataFrame
        A data file, a project or a data frame.
    model : str, optional
        The formula whose terms are searched. It replaces a project's models.

    Returns
    -------
    Results
        A dict with the keys of the command's JSON, and an attribute for each page.

    Raises
    ------
    InputError
        If the data, the formula or a keyword's value can't be used.

    Examples
    --------
    >>> subsets(frame, "y ~ .", best=5, inclusion=True).to_frame("subsets")
    """
    return _run_command("subsets", data, keywords.pop("models", model), keywords)


@document_keywords
def export_data(data: Any, output: str | os.PathLike[str], **keywords: Any) -> ExportedData:
    """Write the data, with their edits and computed columns, in full precision.

    Parameters
    ----------
    data : path or pandas.DataFrame
        A data file, a project or a data frame.
    output : path
        Its suffix selects the format: .csv or .xlsx.

    Returns
    -------
    ExportedData
        The path and the counts of rows and columns. Each of its notes was also a warning.

    Raises
    ------
    InputError
        If the data or a keyword's value can't be used, the data exceed Excel's limits, or
        `output` can't be written or is a file that the data were read from.

    Examples
    --------
    >>> export_data("soil.csv", "clean.xlsx", merge_similar="soil", filter="x > 0")
    """
    exported = run_to_completion(iter_data_export_steps(data, output, keywords))
    for note in exported.notes:
        warnings.warn(str(note), stacklevel=2)
    return exported


def _run_command(command: str, data: Any, models: Formulas, keywords: Mapping[str, Any]) -> Results:
    results = run_to_completion(iter_command_steps(command, data, models, keywords))
    for note in results.notes:
        warnings.warn(note, stacklevel=3)
    return results
