import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage

from nnsel_gui.core.errors import InputError
from nnsel_gui.export.images import render_image, render_svg, save_figure
from tests.plots.sample_figures import SPECIAL_NAMES, make_all_figures, make_convergence_figure

pytestmark = pytest.mark.usefixtures("qapp")
SIZE = QSize(480, 300)
RENDERERS = {
    ".svg": "rsvg-convert --width 480 --height 300 --output rendered.png plot.svg",
    ".pdf": "pdftoppm -r 96 -png -singlefile plot.pdf rendered",
}


def downsample_brightness(image):
    """Average the brightness over blocks of 20 × 20 pixels, which hides differences in antialiasing."""
    grey = image.convertToFormat(QImage.Format.Format_Grayscale8)
    return np.array(grey.constBits()).reshape(15, 20, 24, 20).mean(axis=(1, 3))


@pytest.mark.parametrize("suffix", RENDERERS)
@pytest.mark.parametrize("figure", make_all_figures(), ids=lambda figure: figure.id)
def test_vector_output_matches_external_renderer(figure, suffix, tmp_path):
    command = RENDERERS[suffix].split()
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    save_figure(tmp_path / f"plot{suffix}", figure, SIZE)
    subprocess.run(command, cwd=tmp_path, check=True)
    expected = render_image(figure, SIZE, 288).scaled(SIZE, mode=Qt.TransformationMode.SmoothTransformation)
    assert np.abs(downsample_brightness(QImage(tmp_path / "rendered.png")) - downsample_brightness(expected)).max() < 30


def test_a_png_has_the_chosen_resolution(tmp_path):
    save_figure(tmp_path / "plot.PNG", make_convergence_figure(), SIZE, dpi=192)
    image = QImage(tmp_path / "plot.PNG")
    assert (image.size(), round(image.dotsPerMeterX() * 0.0254)) == (2 * SIZE, 192)


def test_names_stay_text_in_an_svg():
    figure = next(figure for figure in make_all_figures() if figure.id == "bars")
    svg = ElementTree.fromstring(render_svg(replace(figure, title="<b>A\x01&B"), SIZE))
    texts = {element.text for element in svg.findall(".//{*}text")}
    assert {*SPECIAL_NAMES, "<b>A &B"} <= texts


@pytest.mark.parametrize(
    ("name", "dpi", "message"),
    [("a.gif", 96, "must end in .png"), ("a.png", 1e5, "pixels"), ("no/a.svg", 96, "Could not")],
)
def test_invalid_arguments_create_no_file(tmp_path, name, dpi, message):
    with pytest.raises(InputError, match=message):
        save_figure(tmp_path / name, make_convergence_figure(), SIZE, dpi)
    assert not list(tmp_path.iterdir())
