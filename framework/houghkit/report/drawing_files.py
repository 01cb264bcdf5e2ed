"""Drawings as PNG files, marked so that no other picture is mistaken for one and replaced."""

import io
from collections.abc import Sequence
from pathlib import Path

from PIL import PngImagePlugin

from houghkit.data import Detections
from houghkit.data.arrays import Array
from houghkit.data.files import atomic_write, check_writable, output_paths
from houghkit.data.folders import walk
from houghkit.errors import OutputError

_KEY, _MARK = "Software", "houghkit drawing"


def encode(pixels: Array, found: Detections, classes: Sequence[str]) -> bytes:
    from houghkit.report.drawing import draw

    file, text = io.BytesIO(), PngImagePlugin.PngInfo()
    text.add_text(_KEY, _MARK)
    draw(pixels, found, classes).save(file, "PNG", compress_level=1, pnginfo=text)
    return file.getvalue()


def save(path: Path, drawing: bytes) -> None:
    with atomic_write(path) as file:
        file.write(drawing)


def drawings_in(folder: Path) -> list[Path]:
    return list(filter(_is_drawing, walk(folder, [".png"])))


def drawing_paths(folder: Path, images: Sequence[Path]) -> list[Path]:
    """A file in `folder` for each image's drawing. It may replace only an earlier drawing."""
    paths = output_paths(folder, images, ".png")
    for path in paths:
        if path.exists() or path.is_symlink():
            check_writable(path)
            if not _is_drawing(path):
                raise OutputError(f"{path} is not houghkit's drawing; choose another folder")
    return paths


def _is_drawing(path: Path) -> bool:
    try:
        with PngImagePlugin.PngImageFile(path) as picture:
            return picture.info.get(_KEY) == _MARK
    except (OSError, SyntaxError, ValueError):
        return False
