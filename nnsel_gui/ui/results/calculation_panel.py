"""Shows the formula and documentation of the method behind a table cell."""

import html
from functools import partial

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QFontInfo, QImage, QPainter, QPalette, QTextDocument
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QGridLayout, QTextBrowser, QToolButton, QWidget

from nnsel_gui.core.methods import METHODS
from nnsel_gui.export.equations import render_equation_svg, substitute_numbers
from nnsel_gui.i18n import DisplayText, Message, translate
from nnsel_gui.presentation.page import Calculation
from nnsel_gui.ui.widgets import Label, create_action
from nnsel_gui.ui.worker import Job, Worker

_FormulaSvgs = tuple[list[bytes], list[bytes]]  # the symbolic formula, and the formula with numbers substituted


class CalculationPanel(QWidget):
    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self._worker = worker
        self._job: Job | None = None
        self.title_label = Label(role="heading")
        self.formula_browser, self.text_browser = QTextBrowser(), QTextBrowser()
        self.formula_browser.setAccessibleName(translate("Formula"))
        self.text_browser.setAccessibleName(translate("Explanation"))
        close_action = create_action(self, Message("Close"), self.hide, "Esc")
        close_action.setShortcutContext(Qt.ShortcutContext.WindowShortcut)
        close_button = QToolButton(autoRaise=True)
        close_button.setDefaultAction(close_action)
        layout = QGridLayout(self)
        layout.setContentsMargins(12, 2, 8, 4)
        layout.addWidget(self.title_label, 0, 0, 1, 2)
        layout.addWidget(close_button, 0, 2)
        layout.addWidget(self.formula_browser, 1, 0)
        layout.addWidget(self.text_browser, 1, 1, 1, 2)
        layout.setColumnStretch(0, 5)
        layout.setColumnStretch(1, 4)

    def show_calculation(self, calculation: Calculation, title: DisplayText) -> None:
        method = METHODS[calculation.method]
        self.title_label.setText(title)
        sections = {
            Message("Interpretation."): method.interpretation,
            Message("Assumptions."): method.assumptions,
            Message("In R and gretl."): method.software_notes,
            Message("References."): method.references,
        }
        self.text_browser.setHtml(
            "".join(_format_paragraph(heading, text) for heading, text in sections.items() if text)
        )
        self.formula_browser.clear()
        self.formula_browser.setAccessibleDescription(" ".join(method.format_formula()))
        if self._job:
            self._job.cancel()
        symbols, numbers = method.format_formula(), substitute_numbers(method, calculation.numbers)
        size = 1.2 * QFontInfo(self.font()).pixelSize()
        colour = self.palette().color(QPalette.ColorRole.Text).name()
        render = partial(render_equation_svg, size=size, colour=colour)
        self._job = self._worker.submit_call(
            lambda: (list(map(render, symbols)), [render(x) for x in numbers if x not in symbols]),
            partial(self._show_formulas, method.label),
        )
        self.setMinimumHeight(min(14 * self.fontMetrics().height(), self.window().height() // 3))
        self.show()

    def _show_formulas(self, label: DisplayText, formula_svgs: _FormulaSvgs) -> None:
        headings, fragments = (label, Message("With the values for these data")), []
        for heading, svgs in zip(headings, formula_svgs, strict=True):
            fragments += [_format_paragraph(heading, "")] * bool(svgs)
            for svg in svgs:
                image, name = self._render_svg(svg), f"formula{len(fragments)}"
                resource_type = QTextDocument.ResourceType.ImageResource
                self.formula_browser.document().addResource(resource_type, QUrl(name), image)
                fragments.append(f'<p style="margin: 2px 12px"><img src="{name}"></p>')
        self.formula_browser.setHtml("".join(fragments))

    def _render_svg(self, svg: bytes) -> QImage:
        renderer, ratio = QSvgRenderer(svg), self.devicePixelRatioF()
        max_width = self.formula_browser.viewport().width() - 50
        scale = max(0.7, min(1.0, max_width / renderer.defaultSize().width()))
        size = renderer.defaultSize() * (ratio * scale)
        image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(Qt.GlobalColor.transparent)
        with QPainter(image) as painter:
            renderer.render(painter)
        image.setDevicePixelRatio(ratio)
        return image


def _format_paragraph(heading: DisplayText, text: DisplayText) -> str:
    body = html.escape(str(text)).replace("\n", "<br>")
    return f'<p style="margin: 4px 0"><b>{html.escape(str(heading))}</b> {body}</p>'
