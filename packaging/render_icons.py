"""Render each system's icon file from an SVG: `render_icons.py SVG_PATH OUTPUT_DIRECTORY`."""

import io
import sys
from pathlib import Path

import resvg_py
from PIL import Image

if __name__ == "__main__":
    svg_path, output_directory = map(Path, sys.argv[1:])
    png = resvg_py.svg_to_bytes(svg_string=svg_path.read_text("utf-8"), width=1024, height=1024)
    image = Image.open(io.BytesIO(png))
    image.save(output_directory / "nnsel.ico")
    image.save(output_directory / "nnsel.icns")
    image.resize((256, 256), Image.Resampling.LANCZOS).save(output_directory / "nnsel.png")
