"""The one image loader."""

from pathlib import Path

import numpy as np
from PIL import Image

from houghkit.data.arrays import Array


def load_image(path: Path) -> Array:
    """The upright picture in a file, as (h, w) or (h, w, channels)."""
    with Image.open(path) as image:
        return np.asarray(image)
