"""Line wrapping and page breaks for PDF reports."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPdfWriter, QTextLayout, QTextOption

from nnsel_gui.export.tables import FormattedColumn, FormattedTable
from nnsel_gui.plots.marks import TextMark
from nnsel_gui.plots.theme import TextStyle, Theme

_MARGIN = 76  # pixels, which is 2 cm
LEADING = 1.15


def wrap_lines(text: str, style: TextStyle, max_width: float) -> list[str]:
    """Wrap `text` to `max_width` pixels, at word boundaries where possible."""
    if style.measure_width(text) <= max_width:
        return [text]
    option, layout = QTextOption(), QTextLayout(text, style.font)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setUseDesignMetrics(True)
    layout.setTextOption(option)
    layout.beginLayout()
    utf16_bytes, lines = text.encode("utf-16-le"), []  # Qt indexes UTF-16 code units
    while (line := layout.createLine()).isValid():
        line.setLineWidth(max_width)
        start, end = 2 * line.textStart(), 2 * (line.textStart() + line.textLength())
        lines.append(utf16_bytes[start:end].decode("utf-16-le").rstrip())
    layout.endLayout()
    return lines


def measure_columns(table: FormattedTable, regular: TextStyle, bold: TextStyle) -> list[float]:
    """Measure the unwrapped width of each column of `table`, in pixels."""

    def measure_column(column: FormattedColumn) -> float:
        cells = ((bold if cell.is_best else regular).measure_width(cell.text) for cell in column.cells)
        return 1 + max([0, *map(bold.measure_width, column.title_lines), *cells])

    return list(map(measure_column, table.columns))


class Paginator:
    def __init__(self, writer: QPdfWriter, painter: QPainter) -> None:
        self._writer, self.painter, self.theme = writer, painter, Theme.create_for_print()
        self.area = QRectF(0, 0, writer.width(), writer.height())
        self.area.adjust(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        self._page_count = 0
        self._start_page()

    def _start_page(self) -> None:
        self._page_count += 1
        self.y, footer_y = self.area.top(), self.area.bottom() + _MARGIN / 2
        style, colour = self.theme.small_style, self.theme.blend_grey(0.7)
        TextMark(str(self._page_count), self.area.center().x(), footer_y, style, colour).paint(self.painter)

    def ensure_space(self, height: float) -> bool:
        """Start a new page if less than `height` remains, and return whether one was started."""
        needs_break = self.y + height > self.area.bottom() and self.y > self.area.top()
        if needs_break:
            self._writer.newPage()
            self._start_page()
        return needs_break

    def add_spacing(self, height: float) -> None:
        self.y += height * (self.y > self.area.top())

    def measure_height(self, text: str, style: TextStyle) -> float:
        return len(wrap_lines(text, style, self.area.width())) * LEADING * style.height

    def write_paragraph(self, text: str, style: TextStyle, colour: QColor, indent: float = 0) -> None:
        """Write `text`. Lines after the first are indented by `indent`."""
        line_height, lines = LEADING * style.height, wrap_lines(text, style, self.area.width() - indent)
        self.ensure_space(min(len(lines), 3) * line_height)
        for index, line in enumerate(lines):
            self.ensure_space(line_height)
            x = self.area.left() + indent * (index > 0)
            TextMark(line, x, self.y + line_height / 2, style, colour, 0).paint(self.painter)
            self.y += line_height
