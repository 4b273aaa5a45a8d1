"""Renders a figure as PNG, SVG or PDF, in the print theme and without a display."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from nnsel_gui import __version__
from nnsel_gui.core.errors import InputError
from nnsel_gui.export.formats import PLOT_FORMATS, validate_suffix
from nnsel_gui.export.tables import to_single_line
from nnsel_gui.i18n import Message
from nnsel_gui.plots.drawing import compute_preferred_size, draw_figure
from nnsel_gui.plots.theme import Theme
from nnsel_gui.presentation.figure import Figure
from nnsel_gui.storage.atomic import write_atomically

PIXELS_PER_INCH = 96  # sizes are in logical pixels
DEFAULT_DPI = 300
_MAX_PIXELS = 150_000_000
_MAX_PIXEL_RATIO = 4.0  # for layers that are rasterised even in a vector format


def ensure_application() -> None:
    """Create the QApplication if there is none, since Qt needs it to measure text."""
    if QApplication.instance() is None:
        # Windows needs no display for its own platform, and its offscreen one finds no fonts.
        platform = "windows" if sys.platform == "win32" else "offscreen"
        # Override QT_QPA_PLATFORMTHEME: the gtk3 theme exits the process if there is no display.
        QApplication(["nnsel", "-platform", platform, "-platformtheme", "none"])


def compute_print_size(figure: Figure) -> QSize:
    """Compute a size for `figure` that fits within the margins of A4 and Letter paper."""
    height = compute_preferred_size(figure).height() - 20
    if figure.y.categories:
        height = min(height, 130 + 26 * len(figure.y.categories))
    return QSize(600 if figure.wide else 500, height)


def paint_figure(painter: QPainter, figure: Figure, rect: QRectF, pixel_ratio: float = 3.0) -> None:
    painter.save()
    painter.translate(rect.topLeft())
    draw_figure(figure, rect.size(), Theme.create_for_print(), min(pixel_ratio, _MAX_PIXEL_RATIO)).paint(painter)
    painter.restore()


def render_image(figure: Figure, size: QSize, dpi: float = DEFAULT_DPI) -> QImage:
    ensure_application()
    scale = dpi / PIXELS_PER_INCH
    pixel_size = size * scale
    if not 0 < pixel_size.width() * pixel_size.height() <= _MAX_PIXELS:
        width, height = pixel_size.width(), pixel_size.height()
        raise InputError(Message(t"An image can't be {width} × {height} pixels. Change its size or resolution."))
    image = QImage(pixel_size, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        painter.scale(scale, scale)
        paint_figure(painter, figure, QRectF(0, 0, size.width(), size.height()), scale)
    image.setDotsPerMeterX(round(dpi / 0.0254))
    image.setDotsPerMeterY(round(dpi / 0.0254))
    return image


def render_png(figure: Figure, size: QSize, dpi: float = DEFAULT_DPI) -> bytes:
    image = render_image(figure, size, dpi)
    return _capture_bytes(lambda buffer: image.save(buffer, "PNG"))  # type: ignore[call-overload]


def render_svg(figure: Figure, size: QSize) -> bytes:
    def write_svg(buffer: QBuffer) -> None:
        rect = QRectF(0, 0, size.width(), size.height())
        generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # SVG Tiny has no clipping
        generator.setOutputDevice(buffer)
        generator.setResolution(PIXELS_PER_INCH)
        generator.setSize(size)
        generator.setViewBox(rect)
        generator.setTitle(to_single_line(figure.title))
        generator.setDescription(to_single_line(figure.caption))
        with QPainter(generator) as painter:
            painter.fillRect(rect, Qt.GlobalColor.white)
            paint_figure(painter, figure, rect)

    ensure_application()
    return _capture_bytes(write_svg).replace(b' font-family="Arial"', b' font-family="Arial, Helvetica, sans-serif"')


def render_pdf(figure: Figure, size: QSize) -> bytes:
    def write_pdf(buffer: QBuffer) -> None:
        inches, exact = QSizeF(size) / PIXELS_PER_INCH, QPageSize.SizeMatchPolicy.ExactMatch
        writer = create_pdf_writer(buffer, QPageSize(inches, QPageSize.Unit.Inch, "", exact), str(figure.title))
        with QPainter(writer) as painter:
            paint_figure(painter, figure, QRectF(0, 0, size.width(), size.height()))

    ensure_application()
    return _capture_bytes(write_pdf)


def create_pdf_writer(buffer: QBuffer, page_size: QPageSize, title: str) -> QPdfWriter:
    """Create a writer whose coordinates are logical pixels from the page's top left corner."""
    writer = QPdfWriter(buffer)
    writer.setResolution(PIXELS_PER_INCH)
    writer.setPageSize(page_size)
    writer.setPageMargins(QMarginsF())
    writer.setTitle(title)
    writer.setCreator(f"nnsel {__version__}")
    return writer


def save_figure(
    path: str | Path,
    figure: Figure,
    size: QSize | None = None,
    dpi: float = DEFAULT_DPI,
    protected_paths: Iterable[Path] = (),
) -> None:
    """Save `figure` in the format of the suffix of `path`, which must not be one of `protected_paths`."""
    suffix, size = validate_suffix(path, PLOT_FORMATS), size or compute_print_size(figure)
    if suffix == ".png":
        content = render_png(figure, size, dpi)
    else:
        content = (render_svg if suffix == ".svg" else render_pdf)(figure, size)
    with write_atomically(path, protected_paths) as temporary_path:
        temporary_path.write_bytes(content)


def _capture_bytes(write: Callable[[QBuffer], object]) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    write(buffer)
    return bytes(buffer.data().data())
