"""The import preview: a file's raw rows and its parsed table, with the import options."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from nnsel_gui.data.cells import format_cell
from nnsel_gui.data.edits import COLUMN_KINDS
from nnsel_gui.data.table import Column, Table
from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.readers import AmbiguousInputError, ImportOptions, PastedText, ReadContext, iter_preview_steps
from nnsel_gui.ui.data.column_model import KIND_LABELS
from nnsel_gui.ui.files.option_form import ImportOptionsForm
from nnsel_gui.ui.widgets import Label, add_items, format_tooltip, get_role_colour
from nnsel_gui.ui.worker import Job, Worker

_MAX_ROWS, _MAX_COLUMNS, _MAX_CELL_LENGTH = 60, 100, 200
# These options can rename columns, which invalidates the type overrides.
_HEADER_OPTIONS = ("member", "sheet", "encoding", "separator", "header_row", "row_names")


class PreviewDialog(QDialog):
    def __init__(
        self,
        window: QWidget,
        worker: Worker,
        source: Path | PastedText,
        options: ImportOptions,
        ambiguity: AmbiguousInputError | None = None,
    ) -> None:
        """`ambiguity` was raised by the whole file. The previewed rows may not reproduce it."""
        super().__init__(window)
        self.options, self._worker, self._source = options, worker, source
        self._ambiguity = ambiguity
        self._job: Job | None = None
        self.setWindowTitle(
            translate(t"Import {source.name}") if isinstance(source, Path) else translate("Import pasted data")
        )
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        self.form = ImportOptionsForm()
        self.message_label, self.notes_label = Label(role="caution"), Label(role="note")
        self.file_view = _create_table_widget(translate("File contents"))
        self.table_view = _create_table_widget(translate("Parsed table"))
        self._file_heading = Label(self.file_view.accessibleName(), "heading")
        self._table_heading = Label(self.table_view.accessibleName(), "heading")
        buttons = QDialogButtonBox()
        self.import_button = buttons.addButton(translate("&Import"), buttons.ButtonRole.AcceptRole)
        buttons.addButton(translate("Cancel"), buttons.ButtonRole.RejectRole).setAutoDefault(False)
        self.import_button.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self._build_layout(buttons)
        self.form.option_changed.connect(self._set_option)
        self.finished.connect(self._cancel_job)
        self._refresh_preview()

    def _build_layout(self, buttons: QDialogButtonBox) -> None:
        views = QVBoxLayout()
        views.addWidget(self._file_heading)
        views.addWidget(self.file_view, 2)
        views.addWidget(self._table_heading)
        views.addWidget(self.table_view, 3)
        views.addWidget(self.notes_label)
        middle = QHBoxLayout()
        middle.setSpacing(16)
        middle.addWidget(self.form, 0, Qt.AlignmentFlag.AlignTop)
        middle.addLayout(views, 1)
        layout = QVBoxLayout(self)
        add_items(layout, self.message_label, (middle, 1), buttons)
        self.resize(1000, 620)

    def _set_option(self, name: str, value: Any) -> None:
        changes = {name: value, **({"types": None} if name in _HEADER_OPTIONS else {})}
        if name == "member":
            changes["sheet"] = None
        if name in ("member", "sheet"):
            changes |= dict.fromkeys(["header_row", "first_row", "footer_rows", "row_names"])
        self.options = replace(self.options, **changes)
        self._ambiguity = None  # the full import raises it again if it persists
        self._refresh_preview()

    def _set_type(self, name: str, kind_index: int) -> None:
        self._set_option("types", {**dict(self.options.types or ()), name: COLUMN_KINDS[kind_index]})

    def _refresh_preview(self) -> None:
        self._cancel_job()
        self.import_button.setEnabled(False)
        self._job = self._worker.start_job(
            partial(iter_preview_steps, self._source, self.options),
            on_done=self._show_result,
            on_error=self.message_label.set_message,
        )

    def _cancel_job(self) -> None:
        if self._job:
            self._job.cancel()

    def _show_result(self, result: ReadContext) -> None:
        error, table = result.error or self._ambiguity or next(iter(result.assumptions), None), result.table
        ambiguous_option = error.option if isinstance(error, AmbiguousInputError) else None
        if ambiguous_option == "types":  # an override names a column that no longer exists, so it has no control
            self._set_option("types", None)
            return
        if ambiguous_option in ("member", "sheet") and getattr(self.options, ambiguous_option) is None:
            first_choice = {ambiguous_option: result.detected[ambiguous_option]}
            self.options = replace(self.options, **first_choice)
            self._ambiguity = error if isinstance(error, AmbiguousInputError) else None
            self._refresh_preview()
            return
        self.message_label.set_message(error.text if isinstance(error, AmbiguousInputError) else error)
        is_first = self.form.focusWidget() is None
        self.form.show_result(result, self.options, ambiguous_option)
        if is_first and ambiguous_option in self.form.controls:
            self.form.controls[ambiguous_option].setFocus()
        warnings = [column.issue for column in table.columns if column.invalid_cells] if table else []
        assumptions = [other.text for other in result.assumptions if other.option != ambiguous_option]
        self.notes_label.set_message("\n".join(map(str, [*assumptions, *warnings, *result.notes][:4])))
        self.import_button.setEnabled(table is not None)
        self._show_file(result)
        self._show_table(table, result.is_complete)

    def _show_file(self, result: ReadContext) -> None:
        rows, view = result.head_rows[:_MAX_ROWS], self.file_view
        view.setVisible(bool(rows))
        self._file_heading.setVisible(bool(rows))
        view.clear()
        view.horizontalHeader().hide()
        view.setRowCount(len(rows))
        view.setColumnCount(min(_MAX_COLUMNS, max((len(row.cells) for row in rows), default=0)))
        view.setVerticalHeaderLabels([str(row.number) for row in rows])
        header, first = (result.detected.get(name) or 0 for name in ("header_row", "first_row"))
        for row_index, row in enumerate(rows):
            for column_index, text in enumerate(row.cells[:_MAX_COLUMNS]):
                item = QTableWidgetItem(text[:_MAX_CELL_LENGTH])
                font = view.font()
                font.setBold(row.number == header)
                font.setStrikeOut(row.number < first and row.number != header)
                item.setFont(font)
                view.setItem(row_index, column_index, item)
        view.resizeColumnsToContents()

    def _show_table(self, table: Table | None, is_complete: bool) -> None:
        view, columns = self.table_view, table.columns[:_MAX_COLUMNS] if table else ()
        row_count = min(_MAX_ROWS, table.row_count) if table else 0
        self._table_heading.setText(self._describe_table(table, is_complete))
        view.setRowCount(row_count and row_count + 1)
        view.setColumnCount(len(columns))
        view.setHorizontalHeaderLabels([column.name for column in columns])
        view.setVerticalHeaderLabels([translate("type"), *map(str, range(1, row_count + 1))])
        for column_index, column in enumerate(columns):
            self._show_type_combo(column_index, column)
            for row in range(row_count):
                view.setItem(row + 1, column_index, self._create_item(column, row))
        view.resizeColumnsToContents()

    def _describe_table(self, table: Table | None, is_complete: bool) -> DisplayText:
        if table is None:
            return self.table_view.accessibleName()
        column_count = len(table.columns)
        if is_complete:
            return Message(t"Parsed table (columns: {column_count}, rows: {table.row_count})")
        return Message(t"Parsed table (columns: {column_count}, rows read so far: {table.row_count})")

    def _show_type_combo(self, column_index: int, column: Column) -> None:
        combo = self.table_view.cellWidget(0, column_index)
        if not isinstance(combo, QComboBox) or combo.objectName() != column.name:
            combo = QComboBox()
            combo.setObjectName(column.name)
            combo.setAccessibleName(translate(t"Type of {column.name}"))
            combo.addItems([str(KIND_LABELS[kind]) for kind in COLUMN_KINDS])
            combo.activated.connect(partial(self._set_type, column.name))
            self.table_view.setCellWidget(0, column_index, combo)
        combo.setCurrentIndex(COLUMN_KINDS.index(column.kind))
        combo.setToolTip(format_tooltip(column.issue))

    def _create_item(self, column: Column, row: int) -> QTableWidgetItem:
        text = format_cell(column, row)[:_MAX_CELL_LENGTH]
        item = QTableWidgetItem(f"⚠ {text}" if row in column.invalid_cells else text or translate("missing"))
        if column.kind == "number":
            item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        if row in column.invalid_cells:
            item.setForeground(get_role_colour("error"))
        elif not text:
            item.setForeground(self.palette().brush(QPalette.ColorRole.PlaceholderText))
        return item


def _create_table_widget(name: str) -> QTableWidget:
    view = QTableWidget()
    view.setAccessibleName(name)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setEditTriggers(view.EditTrigger.NoEditTriggers)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 8)
    view.horizontalHeader().setMinimumSectionSize(6 * view.fontMetrics().height())
    view.horizontalHeader().setMaximumSectionSize(600)
    return view
