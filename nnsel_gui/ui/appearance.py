"""The theme and the zoom level, both persisted in QSettings."""

from functools import partial

from PySide6.QtCore import QObject, QSettings, Qt, Signal
from PySide6.QtGui import QActionGroup, QColor, QFont, QKeySequence, QPalette
from PySide6.QtWidgets import QApplication, QMenu

from nnsel_gui.i18n import Message
from nnsel_gui.ui.widgets import Label, create_action

_ColourRole = QPalette.ColorRole
_PALETTE_COLOURS = {
    (_ColourRole.Window,): ("#f3f4f6", "#26292e"),
    (_ColourRole.Base, _ColourRole.ToolTipBase): ("#ffffff", "#1b1d21"),
    (_ColourRole.AlternateBase,): ("#f6f7f9", "#23262b"),
    (_ColourRole.WindowText, _ColourRole.Text, _ColourRole.ButtonText, _ColourRole.ToolTipText): ("#1c2024", "#e6e8eb"),
    (_ColourRole.PlaceholderText,): ("#737b86", "#8f97a3"),
    (_ColourRole.Highlight, _ColourRole.Accent): ("#0b6bcb", "#3d8bdd"),
    (_ColourRole.HighlightedText,): ("#ffffff", "#ffffff"),
    (_ColourRole.Link, _ColourRole.LinkVisited): ("#0b5fb5", "#7db9f7"),
}
_BUTTON_COLOURS = ("#f8f9fa", "#30343a")
_DARK_OUTLINE = "#9aa3ae"
_DISABLED_TEXT_COLOURS = ("#9aa1ab", "#7f8792")
_ZOOM_LEVELS = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)
_PROJECTOR_ZOOM = 1.5


class Appearance(QObject):
    zoom_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        settings = QSettings()
        self.theme = str(settings.value("theme", "system"))
        saved_zoom = str(settings.value("zoom"))
        self.zoom = next((zoom for zoom in _ZOOM_LEVELS if str(zoom) == saved_zoom), 1.0)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._apply_theme()
        self._apply_zoom()

    def populate_menu(self, menu: QMenu) -> None:
        zoom_in = create_action(menu, Message("Zoom &in"), lambda: self._step_zoom(1))
        zoom_in.setShortcuts([QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")])
        create_action(menu, Message("Zoom &out"), lambda: self._step_zoom(-1), "Ctrl+-")
        create_action(menu, Message("&Normal size"), lambda: self.set_zoom(1.0), "Ctrl+0")
        projector = create_action(menu, Message("&Projector size"), self._toggle_projector_zoom, "F5")
        projector.setCheckable(True)
        menu.aboutToShow.connect(lambda: projector.setChecked(self.zoom == _PROJECTOR_ZOOM))
        menu.addSeparator()
        group = QActionGroup(menu)
        for theme, text in (
            ("system", Message("&System theme")),
            ("light", Message("&Light theme")),
            ("dark", Message("&Dark theme")),
        ):
            select_theme = partial(self.set_theme, theme)
            group.addAction(create_action(menu, text, select_theme, checked=theme == self.theme))

    def set_theme(self, theme: str) -> None:
        self.theme = theme
        QSettings().setValue("theme", theme)
        self._apply_theme()

    def set_zoom(self, zoom: float) -> None:
        self.zoom = zoom
        QSettings().setValue("zoom", str(zoom))
        self._apply_zoom()
        self.zoom_changed.emit()

    def _toggle_projector_zoom(self) -> None:
        self.set_zoom(1.0 if self.zoom == _PROJECTOR_ZOOM else _PROJECTOR_ZOOM)

    def _step_zoom(self, steps: int) -> None:
        self.set_zoom(_ZOOM_LEVELS[min(len(_ZOOM_LEVELS) - 1, max(0, _ZOOM_LEVELS.index(self.zoom) + steps))])

    def _apply_theme(self) -> None:
        system_is_dark = QApplication.styleHints().colorScheme() is Qt.ColorScheme.Dark
        is_dark = self.theme == "dark" or (self.theme != "light" and system_is_dark)
        palette = QPalette(QColor(_BUTTON_COLOURS[is_dark]))
        for roles, colours in _PALETTE_COLOURS.items():
            for role in roles:
                palette.setColor(role, QColor(colours[is_dark]))
        for role in (_ColourRole.WindowText, _ColourRole.Text, _ColourRole.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(_DISABLED_TEXT_COLOURS[is_dark]))
        QApplication.setPalette(palette)
        if is_dark:
            # The style draws outlines in a darker window colour, which would be invisible.
            palette.setColor(_ColourRole.Window, QColor(_DARK_OUTLINE))
        for class_name in ("QMenu", "QCheckBox", "QListWidget"):
            QApplication.setPalette(palette, class_name)  # type: ignore[arg-type]
        _restyle_labels()

    def _apply_zoom(self) -> None:
        application = QApplication.instance()
        assert application is not None
        if application.property("normal_font") is None:
            application.setProperty("normal_font", QApplication.font())
        font = QFont(application.property("normal_font"))
        font.setPointSizeF(font.pointSizeF() * self.zoom)
        if font != QApplication.font():
            # Set each window's font first: in Qt's propagation order, some table headers keep the old size.
            for window in QApplication.topLevelWidgets():
                window.setFont(font)
            QApplication.setFont(font)
            _restyle_labels()


def _restyle_labels() -> None:
    """Restyle every `Label`: an explicit font or palette does not inherit the application's."""
    for widget in QApplication.allWidgets():
        if isinstance(widget, Label):
            widget.apply_style()
