"""From any array of pixels to the bytes that a model works on."""

import math
from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from houghkit.data.arrays import Array, Bytes, Floats
from houghkit.errors import DataError

MAX_BANDS = 256

_BLOCK_VALUES = 1 << 22
_SAMPLED_PIXELS = 1 << 18
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
#: Resampling and filtering push floats a little outside their scale.
_OVERSHOOT = 0.25


def row_blocks(height: int, row_values: int) -> list[slice]:
    """Runs of rows small enough to work on with temporary copies."""
    step = max(1, _BLOCK_VALUES // row_values)
    return [slice(top, min(top + step, height)) for top in range(0, height, step)]


def as_image(image: ArrayLike) -> Array:
    """An array of pixels as (h, w, channels), or an error that says why it is none."""
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "buif":
        raise DataError(f"an image must be an array of real numbers, not of {pixels.dtype}")
    if pixels.ndim not in (2, 3) or pixels.size == 0:
        raise DataError(f"an image must have shape (h, w) or (h, w, channels), not {pixels.shape}")
    pixels = np.atleast_3d(pixels)
    height, width, bands = pixels.shape
    if bands > MAX_BANDS or (height <= 4 and min(width, bands) > 16):
        raise DataError(
            f"an image must have its channels last, and at most {MAX_BANDS} of them; "
            f"this array has shape {pixels.shape}"
        )
    return pixels


def opaque_share(alpha: Array) -> float:
    """The share of a channel's pixels that would be fully opaque, if it were opacity."""
    values = _thinned(alpha)
    return float(np.mean(values == _opaque(values)))


def is_picture(pixels: Array) -> bool:
    """Whether (h, w, channels) is grey or colour, perhaps followed by what looks like opacity."""
    if pixels.shape[2] not in (2, 4):
        return pixels.shape[2] in (1, 3)
    alpha = _thinned(pixels[..., -1])
    if alpha.dtype == np.uint8 and alpha.min() == alpha.max():
        return bool(alpha.any())
    opaque = opaque_share(alpha)
    return opaque > 0 and opaque + float(np.mean(alpha == 0)) > 0.5


def over_white(pixels: Array, premultiplied: bool = False) -> Array:
    """The picture that (h, w, channels + alpha) shows on white; grey comes back as (h, w)."""
    full = _opaque(pixels[..., -1])
    shown = pixels[..., :-1].copy()
    for rows in row_blocks(len(pixels), pixels[0].size):
        if (pixels[rows, :, -1] != full).any():
            alpha = pixels[rows, :, -1:] / np.float32(full)
            mixed = shown[rows] * (1 if premultiplied else alpha) + full * (1 - alpha)
            shown[rows] = mixed if shown.dtype.kind == "f" else np.rint(mixed.clip(0, full))
    return shown[..., 0] if shown.shape[2] == 1 else shown


def _as_limits(values: Iterable[float] | None) -> tuple[float, ...] | None:
    return None if values is None else tuple(map(float, values))


@attrs.frozen
class PixelFormat:
    """The pixels that a model was trained on.

    Attributes:
        low, high: per band, the values that become 0 and 255; None for 8-bit data.
    """

    bands: int = attrs.field()
    low: tuple[float, ...] | None = attrs.field(default=None, converter=_as_limits)
    high: tuple[float, ...] | None = attrs.field(default=None, converter=_as_limits)

    @bands.validator
    def _check(self, *_: Any) -> None:
        if type(self.bands) is not int or not 1 <= self.bands <= MAX_BANDS:
            raise ValueError(f"bands must be between 1 and {MAX_BANDS}, not {self.bands!r}")
        if self.low is not None or self.high is not None:
            spans = [b - a for a, b in zip(self.low or (), self.high or (), strict=True)]
            if len(spans) != self.bands or not all(0 < span < math.inf for span in spans):
                raise ValueError("low and high must give a rising range for each band")

    @classmethod
    def learn(cls, images: Iterable[ArrayLike]) -> "PixelFormat":
        """The format that holds some training images. Grey among colour counts as colour."""
        samples = [_thinned(as_image(image)).copy() for image in images]
        if not samples:
            raise DataError("there are no images to train on")
        # A last channel that all images have may be a measurement, unless it is wholly opaque.
        mixed = len({sample.shape[2] for sample in samples}) > 1
        if all(is_picture(s) and (mixed or opaque_share(s[..., -1]) == 1) for s in samples):
            samples = [_without_alpha(sample) for sample in samples]
        counts = sorted({sample.shape[2] for sample in samples})
        if len(counts) > 1 and counts != [1, 3]:
            raise DataError(f"the images differ in their number of channels: {counts}")
        bands = counts[-1]
        deep = [sample for sample in samples if not _is_bytes(sample)]
        if not deep:
            return cls(bands)
        ranges = np.array([np.broadcast_to(_ranges(sample), (2, bands)) for sample in deep])
        low, high = np.fmin.reduce(ranges[:, 0]), np.fmax.reduce(ranges[:, 1])
        if np.isnan(low).any():
            raise DataError("a channel of the images holds nothing but NaN or infinity")
        for full in (1, 255, 65535):
            # Data that fills a usual scale keeps it, to agree with 8-bit copies of itself.
            if low.min() >= 0 and high.max() <= full and (high - low).min() > full / 4:
                return cls(bands, [0] * bands, [full] * bands)
        return cls(bands, low, np.where(high > low, high, low + np.maximum(1, abs(low))))

    def convert(self, image: ArrayLike) -> Bytes:
        """A whole image (not a tile) as C-contiguous (h, w, bands) bytes. NaN becomes 0."""
        pixels = self._with_usable_bands(as_image(image))
        if pixels.dtype == np.uint8 and pixels.shape[2] == self.bands:
            return np.ascontiguousarray(pixels)
        converted = np.empty((*pixels.shape[:2], self.bands), np.uint8)
        if pixels.dtype == np.uint8 and pixels.shape[2] == 1:
            converted[:] = pixels
            return converted
        low, high = self._range_for(pixels)
        for rows in row_blocks(len(pixels), pixels[0].size):
            with np.errstate(over="ignore"):
                values = np.nan_to_num((pixels[rows] - low) * (255 / (high - low))).clip(0, 255)
            if values.shape[2] > self.bands:
                values = (values * _LUMA).sum(axis=2, keepdims=True)
            converted[rows] = np.rint(values)
        return converted

    def _with_usable_bands(self, pixels: Array) -> Array:
        bands = pixels.shape[2]
        if bands == self.bands or {bands, self.bands} == {1, 3}:
            return pixels
        if self.bands in (1, 3) and is_picture(pixels):
            return _without_alpha(pixels)
        raise DataError(
            f"the model was trained on {self.bands}-channel images, and this one has {bands}"
            + (", the last of which does not look like opacity" if bands == self.bands + 1 else "")
        )

    def _range_for(self, pixels: Array) -> tuple[Floats, Floats]:
        """The values of this image that become 0 and 255."""
        if _is_bytes(pixels):
            return np.zeros(1), np.array([1.0 if pixels.dtype == np.bool_ else 255.0])
        least, most = _extremes(pixels)
        floats = pixels.dtype.kind == "f"
        if self.low is not None and self.high is not None:
            low, high = np.array(self.low), np.array(self.high)
            # Fractions for a model of counts, or the reverse, are on a scale of their own.
            fractions = floats and _within(least, most, 1) and (high - low).min() > 16
            counts = not floats and most > 1 and _within(low.min(), high.max(), 1)
            if not fractions and not counts:
                _refuse_blank(pixels, least, most, low, high)
                return low, high
        for full in (1, 255, 1023, 4095, 16383, 65535)[0 if floats else 1 :]:
            if _within(least, most, full) if floats else least >= 0 and most <= full:
                if least < most and (most < full / 32 or most - least < full / 255):
                    break  # it would come out black, or flat
                return np.zeros(1), np.array([float(full)])
        raise DataError(
            f"the image's values run from {least:g} to {most:g}, which makes no picture on an "
            "8-bit to 16-bit scale; scale them to uint8, or to floats that fill 0..1"
        )


def _within(least: float, most: float, full: float) -> bool:
    return least >= -_OVERSHOOT * min(full, most) and most <= (1 + _OVERSHOOT) * full


def _refuse_blank(pixels: Array, least: float, most: float, low: Floats, high: Floats) -> None:
    """Refuse a picture that the learned range would turn black or white."""
    bottom, top = low.min(), high.max()
    span = top - bottom
    values = _thinned(pixels)
    values = values[np.isfinite(values)]
    far = np.mean((values > top + span) | (values < bottom - span)) if values.size else 0
    # An empty dark frame lies at the foot of the range, and is rightly black.
    if least < most and (least >= top or most < bottom - span / 20 or far > 0.75):
        raise DataError(
            f"the image's values run from {least:g} to {most:g}, but the model was trained on "
            f"{bottom:g} to {top:g}; scale the image to that range, or train on images like it"
        )


def _is_bytes(pixels: Array) -> bool:
    return pixels.dtype in (np.uint8, np.bool_)


def _without_alpha(picture: Array) -> Array:
    return picture if picture.shape[2] % 2 else np.atleast_3d(over_white(picture))


def _opaque(alpha: Array) -> int:
    if alpha.dtype in (np.uint8, np.uint16):
        return int(np.iinfo(alpha.dtype).max)
    return 1 if alpha.max() <= 1 else 255


def _thinned(pixels: Array) -> Array:
    step = math.ceil(math.sqrt(pixels.shape[0] * pixels.shape[1] / _SAMPLED_PIXELS))
    return pixels[::step, ::step]


def _extremes(pixels: Array) -> tuple[float, float]:
    least, most = math.inf, -math.inf
    for rows in row_blocks(len(pixels), pixels[0].size):
        block = pixels[rows]
        block = block[np.isfinite(block)] if block.dtype.kind == "f" else block
        if block.size:
            least, most = min(least, float(block.min())), max(most, float(block.max()))
    if least > most:
        raise DataError("the image holds nothing but NaN or infinity")
    return least, most


def _ranges(pixels: Array) -> Floats:
    """Each band's (2, bands) extremes, without a few hot or dead pixels; NaN for an empty one."""
    ranges = np.full((2, pixels.shape[2]), np.nan)
    for band, values in enumerate(np.moveaxis(pixels, 2, 0)):
        values = np.sort(values[np.isfinite(values)])
        if len(values):
            stray = min(len(values) // 100, 4 + len(values) // 10_000)
            stray *= bool(values[stray] < values[-1 - stray])
            ranges[:, band] = values[[stray, -1 - stray]]
    return ranges
