"""An item model with one row for each data column: its type, histogram and summary statistics."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt

from nnsel_gui.data.cells import format_cell_value
from nnsel_gui.data.summary import ColumnSummary
from nnsel_gui.data.table import Column, Table
from nnsel_gui.i18n import DisplayText, Message
from nnsel_gui.i18n.message import format_argument
from nnsel_gui.i18n.numbers import format_fixed, format_number, format_value
from nnsel_gui.ui.data.editor import DataEditor
from nnsel_gui.ui.qt_aliases import ROOT_INDEX, ItemRole, ModelIndex
from nnsel_gui.ui.widgets import format_tooltip, get_role_colour

HISTOGRAM_ROLE = ItemRole.UserRole + 1
QUARTILE_FIELDS = ("minimum", "lower", "median", "upper", "maximum")
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_LEFT_ALIGNED_FIELDS = ("mark", "name", "kind", "bars")
_KIND_BADGES = {"number": "123", "factor": "abc", "date": "d/m"}
KIND_LABELS = {"number": Message("number"), "factor": Message("factor"), "date": Message("date")}
_FIELD_TITLES: dict[str, DisplayText] = {
    "mark": "", "name": Message("Column"), "kind": Message("Type"), "bars": Message("Shape"), "brief": Message("Mean"),
    "valid": Message("Values"), "missing": Message("Missing"), "distinct": Message("Distinct"),
    "mean": Message("Mean"), "sd": Message("SD"), "minimum": Message("Min"), "lower": Message("25%"),
    "median": Message("Median"), "upper": Message("75%"), "maximum": Message("Max"),
}  # fmt: skip


class ColumnModel(QAbstractTableModel):
    """`fields` lists the keys of `_FIELD_TITLES` to show."""

    def __init__(self, editor: DataEditor, fields: Sequence[str], parent: QObject) -> None:
        super().__init__(parent)
        self._editor, self.fields = editor, fields
        self.columns: tuple[Column, ...] = ()
        self._source: Table | None = None
        editor.summaries_changed.connect(self._on_summaries_changed)
        self._on_summaries_changed()

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.fields)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = ItemRole.DisplayRole) -> Any:
        if orientation is Qt.Orientation.Vertical:
            return None
        if role == ItemRole.TextAlignmentRole:
            return ALIGN_LEFT if self.fields[section] in _LEFT_ALIGNED_FIELDS else ALIGN_RIGHT
        return str(_FIELD_TITLES[self.fields[section]]) if role == ItemRole.DisplayRole else None

    def data(self, index: ModelIndex, role: int = ItemRole.DisplayRole) -> Any:
        column, field = self.columns[index.row()], self.fields[index.column()]
        if role == ItemRole.DisplayRole:
            return str(self._format_field(column, field))
        if role == ItemRole.TextAlignmentRole:
            return ALIGN_LEFT if field in _LEFT_ALIGNED_FIELDS else ALIGN_RIGHT
        if role == ItemRole.ForegroundRole:
            if self.needs_attention(column) and field in ("mark", "kind", "brief"):
                return get_role_colour("caution")
            return get_role_colour("note") if field == "mark" else None
        if role == HISTOGRAM_ROLE:
            summary = self._editor.get_summary(column)
            return summary if field == "bars" else None
        if role in (ItemRole.ToolTipRole, ItemRole.AccessibleDescriptionRole):
            text = f"{column.name} ({self.describe_kind(column)})\n{self.describe_column(column)}"
            if similar := self._editor.get_similar_levels(column):
                text += f"\n{similar.note}"
            return format_tooltip(text) if role == ItemRole.ToolTipRole else text
        return None

    def needs_attention(self, column: Column) -> bool:
        return bool(self._editor.get_warning(column) or self._editor.get_similar_levels(column))

    def describe_kind(self, column: Column) -> str:
        """List the type of `column`, and whether it is computed, used as weights or ambiguous."""
        data, labels = self._editor.data, [KIND_LABELS[column.kind]]
        if data and column.name in data.overlay.definitions:
            labels.append(Message("computed"))
        if data and column.name == data.weights:
            labels.append(Message("weights"))
        if self._editor.get_warning(column):
            labels.append(Message("ambiguous"))
        return format_argument(tuple(labels), "comma")

    def describe_column(self, column: Column) -> DisplayText:
        summary = self._editor.get_summary(column)
        if self._editor.get_warning(column) or not summary or not summary.valid_count:
            return self._editor.get_warning(column)
        if column.kind == "factor":
            return self._describe_levels(summary)
        low, _, median, _, high = (_format_statistic(value, column) for value in summary.quartiles)
        sd = self._format_field(column, "sd")
        return Message(t"{low} to {high}, median {median}, SD {sd}")

    def _on_summaries_changed(self) -> None:
        data = self._editor.data
        columns = data.table.columns if data else ()
        source = data.source if data else None
        is_same_source, self._source = source is self._source, source
        # A renaming keeps the rows, and so the view's current column.
        if len(columns) != len(self.columns) or not (is_same_source or _have_equal_names(columns, self.columns)):
            self.beginResetModel()
            self.columns = columns
            self.endResetModel()
        elif columns:
            self.columns = columns
            bottom_right = self.index(len(columns) - 1, len(self.fields) - 1)
            self.dataChanged.emit(self.index(0, 0), bottom_right)

    def _format_field(self, column: Column, field: str) -> DisplayText:
        summary = self._editor.get_summary(column)
        match field:
            case "mark":
                return "⚠" if self.needs_attention(column) else _KIND_BADGES[column.kind]
            case "name":
                return column.name
            case "kind" if summary and summary.reference:
                kind, level = self.describe_kind(column), summary.reference[:12]
                return Message(t"{kind}, reference “{level}”")
            case "kind":
                return self.describe_kind(column)
            case _ if summary is None or field == "bars":
                return ""
            case "valid" | "missing" | "distinct":
                return format_fixed(getattr(summary, f"{field}_count"))
            case "brief":
                return self._format_brief_summary(column, summary)
            case _ if column.kind == "factor" or not summary.valid_count:
                return ""
            case "sd":
                return Message(t"{summary.sd} days") if column.kind == "date" else format_number(summary.sd)
            case "mean":
                return _format_statistic(summary.mean, column)
        return _format_statistic(summary.quartiles[QUARTILE_FIELDS.index(field)], column)

    def _format_brief_summary(self, column: Column, summary: ColumnSummary) -> DisplayText:
        if self._editor.get_warning(column):
            row = min(column.invalid_cells, default=None)
            return Message("check type") if row is None else Message(t"see row {row:row}")
        if not summary.valid_count:
            return Message("empty")
        if column.kind == "factor":
            count = summary.distinct_count
            return Message(t"{count} level", t"{count} levels", count=count)
        if column.kind == "date":
            years = (_format_statistic(summary.quartiles[end], column)[:4] for end in (0, -1))
            return "–".join(dict.fromkeys(years))
        return format_number(summary.mean, 3)

    def _describe_levels(self, summary: ColumnSummary) -> DisplayText:
        counts = [f"{format_fixed(count)} × {level[:20]}" for level, count in summary.most_common]
        counts += ["…"] * (summary.distinct_count > len(summary.most_common))
        reference = summary.reference[:20]
        return Message(t"Reference “{reference}”; {counts:comma}")


def _have_equal_names(first: Sequence[Column], second: Sequence[Column]) -> bool:
    return [column.name for column in first] == [column.name for column in second]


def _format_statistic(value: float, column: Column) -> str:
    if column.kind == "date":
        return format_cell_value(value, "date")[:10]
    return format_value(value)
