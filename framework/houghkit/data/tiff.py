"""TIFF files for the image loader: any depth, and any number of channels."""

from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from houghkit.data.arrays import Array
from houghkit.data.pixels import MAX_BANDS, opaque_share, over_white
from houghkit.errors import DataError

_STACKED = {"Z": "slices", "T": "time frames"}
_CHANNEL_AXES = "CSE"
_UNMARKED_BANDS = 16
_PILLOW_MODES = {PHOTOMETRIC.SEPARATED: "CMYK", PHOTOMETRIC.YCBCR: "YCbCr"}
_PLAIN = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE)


class TiffPicture:
    """The one picture in a TIFF file, without its previews and pyramid levels."""

    def __init__(self, file: BinaryIO) -> None:
        # Given a file and not a path, tifffile opens no other that the metadata names.
        tiff = tifffile.TiffFile(file, _multifile=False)
        every = tiff.series
        if not every:
            raise DataError("the TIFF file holds no picture; it may be cut short")
        self.series = max(every, key=_area)
        self.page: Any = self.series.keyframe
        # tifffile and GDAL call any fourth channel alpha, even one of near infrared.
        self.marks_alpha_unasked = tiff.is_shaped or tiff.is_geotiff or tiff.is_ome
        self.axes, shape = self.series.axes, self.series.shape
        if tiff.is_shaped and self.axes == "QYX" and shape[2] <= min(*shape[:2], _UNMARKED_BANDS):
            self.axes = "YXC"  # an (h, w, channels) array, which tifffile saves as a page per row
        self.size = (int(shape[self.axes.index("X")]), int(shape[self.axes.index("Y")]))
        self.orientation = int(self.page.tags.valueof("Orientation", 1))

        stacked = [
            f"{length} {_STACKED.get(axis, 'pages')}"
            for axis, length in zip(self.axes, shape, strict=True)
            if length > 1 and axis not in "YX" + _CHANNEL_AXES
        ]
        pictures = sum(_area(series) * 2 > _area(self.series) for series in every)
        if stacked := stacked or ([f"{pictures} pages"] if pictures > 1 else []):
            raise DataError(
                f"it is a stack of {' × '.join(stacked)}, not one picture; save each frame or "
                "slice as an image or, if they are channels, mark them so (axes CYX)"
            )
        if self.series.size > MAX_BANDS * self.size[0] * self.size[1]:
            raise DataError(f"it has more than {MAX_BANDS} channels")
        if self.page.photometric not in (*_PLAIN, *_PILLOW_MODES):
            space = getattr(self.page.photometric, "name", self.page.photometric)
            raise DataError(f"its colours are stored as {space}; save it as RGB or grey")

    def pixels(self) -> Array:
        page, axes = self.page, self.axes
        stored = self.series.asarray(maxworkers=1)
        pixels = np.moveaxis(stored, (axes.index("Y"), axes.index("X")), (0, 1))
        pixels = pixels.reshape(*pixels.shape[:2], -1)
        if pixels.dtype.kind in "bu" and page.bitspersample < 8 and not self._has_palette:
            pixels = pixels.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1))
        colours = pixels.shape[2] - len(page.extrasamples)
        if page.extrasamples in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,)):
            colour, alpha = self._as_shown(pixels[..., :colours]), pixels[..., colours:]
            if not self.marks_alpha_unasked or opaque_share(alpha) > 0.2:
                premultiplied = page.extrasamples[0] == EXTRASAMPLE.ASSOCALPHA
                return over_white(np.dstack([colour, alpha]), premultiplied)
        pixels = self._as_shown(pixels)
        return pixels[..., 0] if pixels.shape[2] == 1 else pixels

    @property
    def _has_palette(self) -> bool:
        return bool(self.page.photometric == PHOTOMETRIC.PALETTE)

    def _as_shown(self, pixels: Array) -> Array:
        page = self.page
        if self._has_palette:
            palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
            return np.take(palette.astype(np.uint8), pixels[..., 0], axis=0)
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            whole = pixels.dtype.kind == "u"
            return (2 ** max(page.bitspersample, 8) - 1 if whole else pixels.max()) - pixels
        mode = _PILLOW_MODES.get(page.photometric)
        if mode is None or (mode == "YCbCr" and page.compression == COMPRESSION.JPEG):
            return pixels  # the JPEG decoder gives RGB
        coarse = pixels[..., :4] >> (8 * pixels.itemsize - 8)
        image = Image.frombytes(mode, self.size, coarse.astype(np.uint8).tobytes())
        return np.asarray(image.convert("RGB"))


def _area(series: Any) -> int:
    return int(series.keyframe.imagewidth * series.keyframe.imagelength)
