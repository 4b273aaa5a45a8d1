"""Widgets and helpers that display `DisplayText` as plain text and follow the theme."""

import html
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import (
    QAction,
    QColor,
    QFont,
    QGuiApplication,
    QIcon,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPainterPath,
    QPalette,
    QPixmap,
)
from PySide6.QtWidgets import (
    QBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QStyleOptionToolButton,
    QToolButton,
    QWidget,
)

from nnsel_gui.core.errors import InputError
from nnsel_gui.i18n import DisplayText, translate
from nnsel_gui.plots.palette import get_model_colour, get_model_glyph

type LabelText = DisplayText | InputError | None
LabelRole = Literal["plain", "verdict", "title", "heading", "note", "caution", "error"]
STRETCH = 0  # for `add_items`: a spacer that takes the space which no other item claims
_FONT_SCALES = {"title": 2.2, "verdict": 1.35, "heading": 1.05}
_ROLE_COLOURS = {"note": ("#5b6470", "#a9b1bc"), "caution": ("#8a5300", "#f0b95c"), "error": ("#b3261e", "#ff9a90")}


def is_dark_theme() -> bool:
    return QGuiApplication.palette().color(QPalette.ColorRole.Window).lightness() < 128


def get_role_colour(role: LabelRole) -> QColor:
    return QColor(_ROLE_COLOURS[role][is_dark_theme()])


def format_tooltip(text: LabelText) -> str:
    """Escape `text` for a tooltip, which Qt would otherwise parse as HTML."""
    return f"<qt>{html.escape(str(text)).replace(chr(10), '<br>')}</qt>" if text else ""


def escape_mnemonics(text: DisplayText) -> str:
    """Escape `text` for a button, tab or menu, where & marks a mnemonic."""
    return str(text).replace("&", "&&")


class Label(QLabel):
    """A plain-text label. `set_message` hides it when the text is empty."""

    def __init__(
        self, text: DisplayText = "", role: LabelRole = "plain", parent: QWidget | None = None, wrap: bool = True
    ) -> None:
        super().__init__(parent)
        self.role = role
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setText(text)
        self.apply_style()

    def setText(self, text: LabelText) -> None:
        super().setText(str(text or ""))

    def set_role(self, role: LabelRole) -> None:
        self.role = role
        self.apply_style()

    def set_message(self, text: LabelText) -> None:
        self.setText(text)
        self.setVisible(bool(text))

    def apply_style(self) -> None:
        if self.role in _FONT_SCALES:
            font = QFont()
            font.setPointSizeF(QGuiApplication.font().pointSizeF() * _FONT_SCALES[self.role])
            font.setWeight(QFont.Weight.DemiBold)
            self.setFont(font)
        if self.role in _ROLE_COLOURS:
            colour = get_role_colour(self.role)
            if self.palette().text().color() != colour:
                palette = QPalette()
                palette.setColor(QPalette.ColorRole.Text, colour)
                palette.setColor(QPalette.ColorRole.WindowText, colour)
                self.setPalette(palette)


class LineEdit(QLineEdit):
    """Passes Ctrl shortcuts to the window, including Undo and Redo unless the text is modified."""

    def __init__(self, placeholder: DisplayText) -> None:
        super().__init__(maxLength=100_000, placeholderText=str(placeholder))
        self.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is not QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        keys = QKeySequence.StandardKey
        if event.matches(keys.Undo) or event.matches(keys.Redo):
            return not self.isModified()
        return event.modifiers() == Qt.KeyboardModifier.ControlModifier


def get_model_icon(colour_index: int) -> QIcon:
    """Return the marker icon of the model colour `colour_index`."""
    return _render_marker_icon(get_model_glyph(colour_index), get_model_colour(colour_index, is_dark_theme()).name())


@lru_cache(maxsize=64)
def _render_marker_icon(glyph: str, colour: str) -> QIcon:
    shape = QPainterPath()
    shape.addText(0, 0, QFont(), glyph)
    rect = shape.boundingRect()
    scale = 42 / max(rect.width(), rect.height(), 1)
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(32, 32)
        painter.scale(scale, scale)
        painter.fillPath(shape.translated(-rect.center()), QColor(colour))
    return QIcon(pixmap)


def create_action(
    parent: QObject,
    text: DisplayText,
    on_trigger: Callable[[], object],
    shortcut: QKeySequence.StandardKey | str = "",
    *,
    checked: bool | None = None,
) -> QAction:
    """Create an action, and add it to `parent` if that is a menu."""
    action = QAction(str(text), parent)
    action.setShortcuts(shortcut if not isinstance(shortcut, str) else [QKeySequence(shortcut)])
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: on_trigger())
    if isinstance(parent, QMenu):
        parent.addAction(action)
    return action


def add_heading(menu: QMenu, text: DisplayText) -> None:
    menu.addSeparator()
    menu.addAction(escape_mnemonics(text)).setEnabled(False)


def populate_on_show(menu: QMenu, populate: Callable[[QMenu], object]) -> QMenu:
    """Rebuild `menu` with `populate` each time it opens.

    The menu is never empty, because macOS hides an empty menu, which then cannot be opened.
    """

    def add_placeholder() -> None:
        if menu.isEmpty():
            menu.addAction(translate("No commands are available")).setEnabled(False)

    def repopulate() -> None:
        for submenu in menu.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly):
            submenu.deleteLater()
        menu.clear()
        populate(menu)
        add_placeholder()

    add_placeholder()
    menu.aboutToShow.connect(repopulate)
    return menu


def add_items(layout: QBoxLayout, *items: QWidget | QLayout | int | tuple[QWidget | QLayout, int]) -> None:
    """Append `items` to `layout`. A tuple pairs an item with its stretch factor; `STRETCH` is a spacer."""
    for entry in items:
        item, stretch = entry if isinstance(entry, tuple) else (entry, 0)
        if isinstance(item, int):
            layout.addStretch(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)


def set_tab_order(first: QWidget, *containers: QWidget) -> None:
    """Set the tab order to `first`, then the controls of `containers`. Qt's default is creation order."""
    descendants = (widget for container in containers for widget in (container, *container.findChildren(QWidget)))
    tab_stops = [w for w in descendants if w.focusPolicy() & Qt.FocusPolicy.TabFocus and not w.focusProxy()]
    for previous, following in pairwise([first, *(w for w in tab_stops if w.window() is first.window())]):
        QWidget.setTabOrder(previous, following)


def create_tool_button(text: DisplayText, on_click: Callable[[], object], name: DisplayText = "") -> QToolButton:
    """Create a tool button with `name` as its tooltip and accessible name."""
    button = QToolButton()
    button.setText(str(text))
    button.setAccessibleName(str(name))
    button.setToolTip(format_tooltip(name))
    button.clicked.connect(lambda: on_click())
    return button


class _MenuButton(QToolButton):
    def initStyleOption(self, option: QStyleOptionToolButton) -> None:
        super().initStyleOption(option)
        # The style's menu indicator does not scale with the zoom, so the text has its own.
        option.features &= ~QStyleOptionToolButton.ToolButtonFeature.HasMenu


def create_menu_button(text: DisplayText, name: DisplayText, populate: Callable[[QMenu], object]) -> QToolButton:
    button = _MenuButton()
    button.setText(f"{text} ▾")
    button.setAccessibleName(str(name))
    button.setToolTip(format_tooltip(name))
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setMenu(populate_on_show(QMenu(button), populate))
    return button
