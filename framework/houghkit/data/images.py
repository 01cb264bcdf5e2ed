"""The one image loader. It goes by a file's content, never by its name."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol

import attrs
import numpy as np
from PIL import Image, ImageFile, UnidentifiedImageError

from houghkit.data.arrays import Array
from houghkit.data.orientation import TURNS, turn_pixels, turn_size
from houghkit.data.pixels import over_white, row_blocks
from houghkit.errors import DataError

MAX_PIXELS = 400_000_000

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PILLOW_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "WEBP", "JPEG2000", "AVIF")
_PILLOW_LIMIT = threading.Lock()
#: Under Pillow's default limit, its AVIF decoder stops at 44 megapixels.
_ALWAYS_DECODED = 40_000_000
_ORIENTATION_TAG = 274


class ImageError(DataError):
    """An image file cannot be read."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


@attrs.frozen
class Header:
    """The upright picture's (width, height), and the EXIF orientation that makes it upright."""

    size: tuple[int, int]
    orientation: int


class _Picture(Protocol):
    size: tuple[int, int]
    orientation: int

    def pixels(self) -> Array: ...


def read_header(path: str | os.PathLike[str], content: bytes | None = None) -> Header:
    """What an image file says of itself, without decoding it."""
    with _open(Path(path), content) as (_, header):
        return header


def load_image(path: str | os.PathLike[str], content: bytes | None = None) -> Array:
    """The upright picture in a file, as (h, w) or (h, w, channels), at the file's own depth.

    Palette and CMYK pictures become RGB, and transparent parts white. Given the file's
    `content`, `path` only names it.
    """
    with _open(Path(path), content) as (picture, header):
        pixels = picture.pixels()
    del picture  # frees the decoder's copy before turning makes another
    return turn_pixels(pixels, header.orientation)


@contextmanager
def _open(path: Path, content: bytes | None) -> Iterator[tuple[_Picture, Header]]:
    try:
        with path.open("rb") if content is None else io.BytesIO(content) as file:
            picture = _identify(file)
            width, height = picture.size
            if not 0 < width * height <= MAX_PIXELS:
                raise DataError(
                    f"it is {width} × {height} pixels, and an image may have from 1 pixel to "
                    f"{MAX_PIXELS // 10**6} megapixels; cut a larger one into parts"
                )
            orientation = picture.orientation if picture.orientation in TURNS else 1
            yield picture, Header(turn_size(picture.size, orientation), orientation)
    except MemoryError:
        raise
    except Exception as error:  # decoders raise all kinds on damaged files
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        worded = isinstance(error, DataError)
        raise ImageError(path, reason if worded else f"cannot read the image: {reason}") from error


def _identify(file: BinaryIO) -> _Picture:
    start = file.read(32)
    file.seek(0)
    if start.startswith(_TIFF_STARTS):
        from houghkit.data.tiff import TiffPicture

        return TiffPicture(file)
    try:
        with _without_pillows_limit():
            image = Image.open(file, formats=_PILLOW_FORMATS)
    except UnidentifiedImageError:
        raise DataError(
            "it is damaged, or not a JPEG, PNG, TIFF, BMP, GIF, WebP, AVIF, JPEG 2000 or PNM image"
            if start
            else "the file is empty"
        ) from None
    return _PillowPicture(image, file, deep_png=image.format == "PNG" and start[24] == 16)


@contextmanager
def _without_pillows_limit() -> Iterator[None]:
    """Lift Pillow's size limit, which is below ours and can only be set globally."""
    with _PILLOW_LIMIT:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


class _PillowPicture:
    def __init__(self, image: ImageFile.ImageFile, file: BinaryIO, deep_png: bool) -> None:
        self.image, self.file, self.deep_png = image, file, deep_png
        self.size = image.size
        # A JPEG's further pictures (MPO) are previews, depth maps and the like.
        if image.format != "MPO" and getattr(image, "is_animated", False):
            raise DataError("it is an animation, a stack of frames; save each frame as an image")
        try:
            # PngImageFile's own getexif decodes every pixel.
            self.orientation = int(Image.Image.getexif(image).get(_ORIENTATION_TAG, 1))
        except Exception:  # viewers show a picture whose EXIF is damaged
            self.orientation = 1

    def pixels(self) -> Array:
        image = self.image
        if self.deep_png and image.mode in ("RGB", "RGBA"):
            import imagecodecs  # Pillow would drop the low 8 bits

            self.file.seek(0)
            deep = imagecodecs.png_decode(self.file.read())
            return deep if deep.shape[2] == 3 else over_white(deep)
        width, height = image.size
        if width * height > _ALWAYS_DECODED:
            with _without_pillows_limit():
                image.load()
        blocks = row_blocks(height, width)
        if len(blocks) == 1:
            return _as_shown(image)
        # In blocks, because Pillow makes two further copies of whatever it hands to NumPy.
        first = _as_shown(image.crop((0, 0, width, 1)))
        pixels = np.empty((height, *first.shape[1:]), first.dtype)
        for rows in blocks:
            pixels[rows] = _as_shown(image.crop((0, rows.start, width, rows.stop)))
        return pixels


def _as_shown(image: Image.Image) -> Array:
    if image.mode.startswith("I"):  # these formats hold at most 16 bits
        return np.asarray(image).astype(np.uint16, copy=False)
    if image.mode == "F":
        return np.asarray(image)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        return over_white(np.asarray(image.convert(mode + "A")))
    return np.asarray(image if image.mode == mode else image.convert(mode))
