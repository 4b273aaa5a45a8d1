"""The data pane's line on the rows' structure, and the menu that changes it."""

from collections.abc import Mapping
from functools import partial
from itertools import batched

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QSizePolicy, QWidget

from nnsel_gui.analysis.structure import StructureSummary
from nnsel_gui.data.group_columns import is_identifier_name, is_label_column
from nnsel_gui.data.time_columns import is_time_name
from nnsel_gui.data.time_index import format_choice
from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.presentation.structure import build_structure_label, describe_structure
from nnsel_gui.study.settings import ChoiceSetting, StudyNames
from nnsel_gui.study.structure_settings import ERROR_MODEL, GROUP, STRUCTURE_SETTINGS, TIME, TIME_ORDER
from nnsel_gui.study.study import Study
from nnsel_gui.ui.data.editor import DataEditor
from nnsel_gui.ui.widgets import create_action, create_menu_button, escape_mnemonics, format_tooltip

_MAX_COLUMN_COUNT = 25  # in one menu
_MAX_MENU_DEPTH = 12


class StructureButton(QWidget):
    def __init__(self, editor: DataEditor) -> None:
        super().__init__()
        self._editor, self._document = editor, editor.document
        self.label = self._default_label = Message("Structure of the rows")
        self.button = create_menu_button(self.label, self.label, self.populate_menu)
        self.button.setAutoRaise(True)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.button, 0, Qt.AlignmentFlag.AlignLeft)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_structure(self, structure: StructureSummary | None) -> None:
        """Show `structure`, or the menu's title if it is None because there are no models or they fail."""
        self.label = build_structure_label(structure) if structure else self._default_label
        description = structure and describe_structure(structure)
        self.button.setToolTip(format_tooltip(description or Message("Choose the group, time and error model")))
        self.button.setAccessibleDescription(str(self.label))
        self._elide_label()

    def populate_menu(self, menu: QMenu) -> None:
        study, data = self._document.study, self._editor.data
        columns = data.table.columns if data else ()
        groups = {c.name: c.kind == "factor" or is_identifier_name(c.name) for c in columns if is_label_column(c)}
        times = {column.name: column.kind == "date" or is_time_name(column.name) for column in columns}
        self._add_choices(menu.addMenu(translate("&Group")), GROUP, groups, Message("Change the group"))
        time_menu = menu.addMenu(translate("&Time"))
        self._add_choices(time_menu, TIME, times, Message("Change the time"))
        no_series = study.with_setting(TIME, TIME.default).with_setting(TIME_ORDER, False)
        is_checked = not study[TIME_ORDER] and study[TIME] == TIME.default
        edit = partial(self._document.apply_edit, no_series, Message("Change the time"))
        action = create_action(time_menu, Message("not a time series"), edit, checked=is_checked)
        time_menu.insertAction(time_menu.actions()[1], action)
        self._add_choices(menu.addMenu(translate("&Error model")), ERROR_MODEL, {}, Message("Change the error model"))
        menu.addSeparator()
        automatic = study
        for setting in STRUCTURE_SETTINGS:
            automatic = automatic.with_setting(setting, setting.default)
        reset = partial(self._document.apply_edit, automatic, Message("Detect the structure"))
        create_action(menu, Message("&Detect everything"), reset).setEnabled(automatic != study)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.button.sizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._elide_label()

    def _elide_label(self) -> None:
        metrics = self.button.fontMetrics()
        text = metrics.elidedText(str(self.label), Qt.TextElideMode.ElideRight, self.width() - 2 * metrics.height())
        self.button.setText(f"{escape_mnemonics(text)} ▾")

    def _add_choices(self, menu: QMenu, setting: ChoiceSetting, columns: dict[str, bool], undo_text: Message) -> None:
        """Add the keywords of `setting` and the `columns` whose value is true. The others go in submenus."""
        self._add_options(menu, setting, setting.get_options(StudyNames()), undo_text)
        menu.addSeparator()
        current = self._document.study[setting]
        likely = [name for name, is_likely in columns.items() if is_likely or name == current][:_MAX_COLUMN_COUNT]
        others = [name for name in columns if name not in likely][: _MAX_COLUMN_COUNT * _MAX_MENU_DEPTH]
        for depth, names in enumerate([likely, *batched(others, _MAX_COLUMN_COUNT, strict=False)]):
            menu = menu.addMenu(translate("Other columns")) if depth else menu
            self._add_options(menu, setting, {format_choice(name): name for name in names}, undo_text)

    def _add_options(
        self, menu: QMenu, setting: ChoiceSetting, options: Mapping[str, DisplayText], undo_text: Message
    ) -> None:
        study = self._document.study
        for value, label in options.items():
            changed = _choose_option(study, setting, value)
            edit = partial(self._document.apply_edit, changed, undo_text)
            is_checked = study[setting] == value and (value != setting.default or changed == study)
            create_action(menu, escape_mnemonics(label), edit, checked=is_checked)


def _choose_option(study: Study, setting: ChoiceSetting, value: str) -> Study:
    """Set `setting`. Any choice of time also undoes "not a time series"."""
    study = study.with_setting(setting, value)
    return study.with_setting(TIME_ORDER, True) if setting is TIME else study
