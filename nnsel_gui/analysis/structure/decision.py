"""Combines the settings, the table's columns and the residuals into one `Structure`."""

from dataclasses import replace

import numpy as np

from nnsel_gui.analysis.structure import series
from nnsel_gui.analysis.structure.groups import MIN_GROUP_COUNT, find_group
from nnsel_gui.analysis.structure.models import ModelSet
from nnsel_gui.analysis.structure.result import Adjustment, Source, Structure
from nnsel_gui.analysis.structure.row_order import is_row_order_time, is_strongly_autocorrelated
from nnsel_gui.core.arrays import IntArray
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.dependence import Residuals
from nnsel_gui.core.linear_model.row_structure import SEASON_LABEL, ErrorModel, RowStructure
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.group_columns import count_runs, encode_levels
from nnsel_gui.data.time_columns import is_season_name, is_time_name
from nnsel_gui.data.time_index import AUTO, DEFAULT_CHOICE, NO_GROUP, ROW_ORDER, IndexChoiceError
from nnsel_gui.formula.sample import EstimationSample
from nnsel_gui.i18n import Message


def decide_structure(
    data: Dataset,
    sample: EstimationSample,
    comparison: Comparison,
    error_model: ErrorModel | None = None,
    allows_series: bool = True,
) -> Structure:
    """Decide the structure of the rows of `sample`. Raises IndexChoiceError if a choice can't be followed.

    Parameters
    ----------
    data
        The table, with the chosen group and time in its `index_choice`.
    sample, comparison
        The models as written, and their fits.
    error_model
        The chosen error model, or None to select one.
    allows_series
        If false, the rows are a series only if the time or an AR(1) error model is chosen.
    """
    structure = _StructureBuilder(ModelSet(data, sample, comparison), error_model, allows_series).build_structure()
    is_chosen = data.index_choice != DEFAULT_CHOICE or error_model is not None or not allows_series
    return replace(structure, is_error_model_chosen=error_model is not None, is_chosen=is_chosen)


class _StructureBuilder:
    def __init__(self, models: ModelSet, error_model: ErrorModel | None, allows_series: bool) -> None:
        self._models, self._error_model = models, error_model
        self._table, self._rows = models.data.table, models.sample.rows
        self._choice, self._index = models.data.index_choice, models.data.time_index
        self._is_time_chosen = self._choice.time != AUTO or error_model is ErrorModel.AR1
        self._has_time_column = self._index is not None and self._index.time is not None
        self._unit_name = self._index.unit_name if self._index else None
        self._units = self._encode_column(self._unit_name) if self._unit_name else None
        if self._units is not None and not self._units.any():  # a filter leaves one unit
            self._unit_name = self._units = None
        # A panel whose units are not to be groups is neither one series nor several.
        ignores_units = self._choice.group == NO_GROUP and self._units is not None
        self._allows_series = self._is_time_chosen or (allows_series and not ignores_units)
        self._steps = series.compute_time_steps(self._index, models.sample.positions)
        self._starts = self._steps != 1
        self._times = series.compute_times(self._index, self._rows, models.sample.positions, self._units)

    def build_structure(self) -> Structure:
        self._check_chosen_columns()
        structure, residuals = Structure(), self._models.residuals
        if time_source := self._find_time_source():
            structure, residuals = self._add_series(structure, time_source)
        may_be_grouped = self._choice.group == AUTO
        if name := self._choice.group_name:
            structure = self._add_group(structure, name, Source.CHOSEN)
        elif may_be_grouped and self._unit_name and (self._has_time_column or structure.is_series):
            structure = self._add_group(structure, self._unit_name, Source.COLUMNS)
        elif residuals is not None:
            structure, residuals = self._detect_from_residuals(structure, residuals, may_be_grouped)
        error_model = self._error_model or self._select_error_model(structure, residuals)
        if error_model is ErrorModel.RANDOM_INTERCEPT and structure.group is None:
            raise IndexChoiceError(Message("A random intercept needs a group. Choose the group's column."))
        return replace(structure, error_model=error_model)

    def _find_time_source(self) -> Source | None:
        """Return what makes the rows a series before any residual is tested."""
        if not self._allows_series:
            return None
        if self._choice.time != AUTO:
            return Source.CHOSEN
        if self._has_time_column:
            return Source.COLUMNS
        if self._is_time_chosen:
            return Source.CHOSEN
        return Source.LAGS if self._models.has_lag else None

    def _detect_from_residuals(
        self, structure: Structure, residuals: Residuals, may_be_grouped: bool
    ) -> tuple[Structure, Residuals | None]:
        """Look for a group, whose test ignores the row order, and failing that for a series."""
        needs_group = self._error_model is ErrorModel.RANDOM_INTERCEPT
        is_optional = structure.is_series and not needs_group
        # The levels of any slowly changing column differ in autocorrelated residuals.
        if is_optional and (self._models.has_lag or series.is_autocorrelated(residuals, self._starts)):
            return structure, residuals
        finding = find_group(self._models, residuals, frozenset(structure.time_columns))
        may_be_series = self._allows_series and not structure.is_series and not needs_group
        if may_be_series and self._is_row_order_time(residuals, finding.column.name if finding else None):
            return self._add_series(structure, Source.RESIDUALS)
        if finding and may_be_grouped and (finding.needs_adjustment or needs_group):
            return self._add_group(structure, finding.column.name, Source.RESIDUALS), residuals
        return structure, residuals

    def _is_row_order_time(self, residuals: Residuals, group_name: str | None) -> bool:
        """A group rules it out, unless that is a period such as the year of monthly rows."""
        if self._units is not None or (group_name and not is_time_name(group_name) and not is_season_name(group_name)):
            return False
        if group_name:
            codes = self._encode_column(group_name)
            is_sorted = count_runs(codes) == codes.max() + 1
            if is_sorted and not is_strongly_autocorrelated(residuals.add_factor(codes), self._starts, codes):
                return False
        return is_row_order_time(self._models, residuals, self._times, self._starts)

    def _add_series(self, structure: Structure, source: Source) -> tuple[Structure, Residuals | None]:
        """Return `structure` as a series, and the residuals that remain after its trend and season."""
        models, index, times, starts = self._models, self._index, self._times, self._starts
        axis = index.time if index else None
        names = axis.names if axis else ()
        residuals, trend, season_codes = models.residuals, None, None
        if residuals is not None and self._error_model is not ErrorModel.INDEPENDENT:
            # A model that uses the time column itself states its own trend.
            if models.predictor_names.isdisjoint(names[:1]) and series.has_trend(
                models, residuals, times, starts, self._units
            ):
                residuals, trend = residuals.add_column(times), times
            if models.predictor_names.isdisjoint(names[1:]):
                candidates = series.iter_season_codes(index, self._rows, times)
                season_codes = series.find_season(models, residuals, candidates, starts)
            for dummy in RowStructure(season_codes=season_codes).common_terms.get(SEASON_LABEL, ()):
                residuals = residuals.add_column(dummy)
        terms = {Adjustment.TREND: trend, Adjustment.SEASON: season_codes}
        unit_sizes = np.array([len(times)]) if self._units is None else np.bincount(self._units)
        is_ranked = axis is None or (index is not None and not index.step) or self._units is None
        structure = replace(
            structure,
            time_columns=names,
            time_source=source,
            unit=self._unit_name,
            unit_count=len(unit_sizes),
            period_count=int(unit_sizes.max()) if is_ranked else len(np.unique(times)),
            adjusted_for=tuple(adjustment for adjustment, values in terms.items() if values is not None),
            rows=replace(structure.rows, time_steps=self._steps, trend=trend, season_codes=season_codes),
        )
        return structure, residuals

    def _add_group(self, structure: Structure, name: str, source: Source) -> Structure:
        rows = replace(structure.rows, group_codes=(codes := self._encode_column(name)))
        if rows.group_count < 2:
            raise IndexChoiceError(Message(t"{name} can't be the group, because it has one value on the rows in use."))
        if rows.group_count == len(codes):
            if source is not Source.CHOSEN:  # one period of a panel is a cross-section
                return structure if self._is_time_chosen else Structure()
            raise IndexChoiceError(Message(t"{name} can't be the group, because no two rows in use share a value."))
        model_indices = self._models.find_models_with_dummies(codes)
        may_cluster = self._error_model is not ErrorModel.INDEPENDENT
        return replace(
            structure,
            group=name,
            group_source=source,
            group_count=rows.group_count,
            is_clustered=source is Source.CHOSEN or (may_cluster and rows.group_count >= MIN_GROUP_COUNT),
            group_model_indices=model_indices,
            is_group_in_dispute=0 < len(model_indices) < len(self._models.indices),
            rows=rows,
        )

    def _select_error_model(self, structure: Structure, residuals: Residuals | None) -> ErrorModel:
        # Either error model would imitate the disputed dummies, and so hide the pooled model's misfit.
        if residuals is None or structure.is_group_in_dispute:
            return ErrorModel.INDEPENDENT
        has_dummies, groups = bool(structure.group_model_indices), structure.rows.group_codes
        if structure.is_series and groups is not None and structure.group == structure.unit:
            return series.select_panel_error_model(residuals, self._starts, groups, has_dummies)
        may_be_serial = structure.is_series and structure.group_source is not Source.RESIDUALS
        if may_be_serial and series.is_autocorrelated(residuals, self._starts, self._units):
            return ErrorModel.AR1
        return ErrorModel.INDEPENDENT if groups is None or has_dummies else ErrorModel.RANDOM_INTERCEPT

    def _encode_column(self, name: str) -> IntArray:
        return encode_levels(self._table.by_name[name], self._rows, sort_labels=True)

    def _check_chosen_columns(self) -> None:
        """Raise IndexChoiceError if a row in use lacks its chosen group or time."""
        names = [self._choice.group_name] if self._choice.group_name else []
        if self._choice.time not in (AUTO, ROW_ORDER) and self._index and self._index.time:
            names += self._index.time.names
        for name in names:
            if count := len(rows := np.sort(self._rows[self._table.by_name[name].missing[self._rows]])):
                raise IndexChoiceError(
                    Message(
                        t"Row {rows:row} has no {name}. Fill it in, or exclude the row.",
                        t"Rows {rows:row} have no {name}. Fill it in, or exclude the rows.",
                        count=count,
                    )
                )
