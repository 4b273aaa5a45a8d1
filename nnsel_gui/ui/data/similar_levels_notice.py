"""The data pane's notice of a column with similar levels, and the button that merges them."""

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from nnsel_gui.data.similar_levels import SimilarLevels
from nnsel_gui.data.table import Column
from nnsel_gui.i18n import translate
from nnsel_gui.ui.data.column_menu import ColumnMenu
from nnsel_gui.ui.data.editor import DataEditor
from nnsel_gui.ui.widgets import Label, add_items, format_tooltip


class SimilarLevelsNotice(QWidget):
    def __init__(self, editor: DataEditor, column_menu: ColumnMenu) -> None:
        super().__init__()
        self._editor, self._column_menu = editor, column_menu
        self._similar: SimilarLevels | None = None
        self.label = Label(role="caution")
        self.merge_button = QPushButton(translate("Merge"))
        self.merge_button.setToolTip(format_tooltip(translate("Merge each set into its most frequent spelling.")))
        self.merge_button.clicked.connect(self._merge_levels)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        add_items(layout, (self.label, 1), self.merge_button)
        self.hide()

    def show_column(self, column: Column | None) -> None:
        """Show the similar levels of `column`, or else of the first column that has some, or hide the notice."""
        data = self._editor.data
        columns = filter(None, (column, *(data.table.columns if data else ())))
        self._similar = next(filter(None, map(self._editor.get_similar_levels, columns)), None)
        self.label.setText(self._similar.note if self._similar else "")
        self.setVisible(self._similar is not None)

    def _merge_levels(self) -> None:
        if self._similar:
            self._column_menu.merge_similar_levels(self._similar.column_name)
