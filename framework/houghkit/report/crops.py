"""Small pictures of boxes in a dataset's images."""

from collections import defaultdict
from collections.abc import Sequence

import attrs
import numpy as np
from PIL import Image, ImageDraw

from houghkit.components import Context
from houghkit.data import Dataset
from houghkit.data.arrays import Floats
from houghkit.report.drawing import displayable
from houghkit.report.pages import image_uri


@attrs.frozen(eq=False)
class Crop:
    """A box in the image with this index, and boxes to draw there by their colour."""

    image: int
    xyxy: Floats
    outlines: dict[str, Floats] = attrs.field(factory=dict)


def crop_uris(
    crops: Sequence[Crop], data: Dataset, side: int, margin: float, context: Context
) -> list[str]:
    """Each crop as the `src` of an `img` whose longer side is `side`. No image is read twice.

    Args:
        margin: how much of the surroundings to show, as a share of the box's longer side.
    """
    by_image = defaultdict(list)
    for crop in crops:
        by_image[crop.image].append(crop)

    def cut(image: int) -> dict[Crop, str]:
        picture = displayable(data[image].image())
        return {crop: image_uri(_cut(picture, crop, side, margin)) for crop in by_image[image]}

    uris: dict[Crop, str] = {}
    for part in context.stream(cut, by_image, "Cutting crops"):
        uris |= part
    return [uris[crop] for crop in crops]


def _cut(picture: Image.Image, crop: Crop, side: int, margin: float) -> Image.Image:
    size, corners = np.array(picture.size), crop.xyxy.reshape(2, 2)
    room = margin * np.ptp(corners, axis=0).max()
    # Results from elsewhere may have boxes that are empty, or outside the image.
    low = (corners[0] - room).clip(0, size - 1)
    high = (corners[1] + room).clip(low + 1, size)
    zoom = side / (high - low).max()
    width, height = np.maximum(np.rint((high - low) * zoom), 1).astype(int)
    small = picture.resize((width, height), box=(low[0], low[1], high[0], high[1]))
    pen = ImageDraw.Draw(small)
    for colour, xyxy in crop.outlines.items():
        shown = np.sort(((xyxy.reshape(2, 2) - low) * zoom).clip(-3, side + 3), axis=0)
        pen.rectangle(shown.ravel().tolist(), outline=colour, width=2)
    return small
