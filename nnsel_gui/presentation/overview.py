"""The facts about a study that the window's panes show, independently of any analysis."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from nnsel_gui.analysis.monte_carlo import get_simulation_names, get_synthetic_columns
from nnsel_gui.analysis.structure import StructureSummary
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.progress import Step
from nnsel_gui.data.table import Column
from nnsel_gui.i18n import DisplayText
from nnsel_gui.study.settings import StudyNames
from nnsel_gui.study.study import Study

_INDEX_NAMES = ("id", "obs", "date", "year", "quarter", "month")


@dataclass(frozen=True)
class StudyOverview:
    columns: tuple[str, ...] = ()
    responses: tuple[str, ...] = ()  # the columns that can be a response
    default_response: str = ""
    names: StudyNames = StudyNames()  # noqa: RUF009
    sample_note: DisplayText = ""
    structure: StructureSummary | None = None
    error: InputError | None = None
    ambiguous_column: Column | None = None  # the column whose ambiguous type caused `error`


def iter_overview_steps(workspace: Workspace) -> Iterator[Step[StudyOverview]]:
    """Yield the columns first, and the fitted models' names and sample after them."""
    overview = _build_column_overview(workspace.study)
    if workspace.study.models:
        yield Step(overview)
        try:
            if workspace.study.data:
                yield from workspace.iter_fit_steps()
                overview = replace(overview, names=workspace.get_names(), sample_note=workspace.sample.note)
                overview = replace(overview, structure=workspace.structure.summarize())
            else:
                overview = replace(overview, names=get_simulation_names(workspace))
        except InputError as error:
            # Without its traceback, which would keep the half-built arrays alive.
            overview = replace(overview, error=error.with_traceback(None))
            if workspace.study.data:
                overview = replace(overview, ambiguous_column=workspace.study.data.find_invalid_column(error))
    yield Step(overview)


def check_formula(study: Study, model_index: int, formula: str) -> None:
    """Raise InputError if `formula` can't be fitted to the study's data."""
    trial = Study(study.data, (study.with_formula(model_index, formula).models[model_index],), study.settings)
    (Workspace.get_names if study.data else get_simulation_names)(Workspace(trial))


def _build_column_overview(study: Study) -> StudyOverview:
    models = tuple(model.name for model in study.models)
    if study.data is None:
        columns = get_synthetic_columns(study)
        return StudyOverview(columns, columns[:1], columns[0], StudyNames(models, columns))
    table = study.data.table
    numeric = [column for column in table.columns if column.kind == "number"]
    default = min(numeric, key=_rank_response_candidate).name if numeric else ""
    columns = tuple(table.by_name)
    return StudyOverview(columns, tuple(c.name for c in numeric), default, StudyNames(models, columns))


def _rank_response_candidate(column: Column) -> tuple[bool, bool, bool]:
    """Return a sort key that puts y first, then columns that are neither an index nor a dummy."""
    head = column.values[:200]
    with np.errstate(all="ignore"):
        differences = np.diff(head)
        is_evenly_spaced = len(differences) > 1 and np.allclose(differences, differences[0], rtol=0.02, atol=0)
    return (
        column.name.lower() != "y",
        is_evenly_spaced or column.name.lower() in _INDEX_NAMES,
        len(np.unique(head)) < 3,
    )
