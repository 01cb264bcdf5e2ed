"""An image as the search and the refiners see it."""

import attrs
import numpy as np

from houghkit.components import Context, Matches
from houghkit.core.pooling import pool
from houghkit.data.arrays import Bytes, Floats, Ints
from houghkit.pipeline.geometry import measure, nearest_levels
from houghkit.pipeline.model import Model
from houghkit.pipeline.pyramid import FeaturePyramid


@attrs.frozen(eq=False)
class ImageScene:
    """The framework's `Scene`.

    Attributes:
        scales: the scale of each of the model's levels, in this image.
        levels: those that are searched.
        matches: where set, keeps assignments by codebook and scale, for other models to reuse.
    """

    model: Model
    pyramid: FeaturePyramid
    scales: tuple[float, ...]
    levels: range
    context: Context
    fold: int | None = None
    matches: dict[tuple[str, float], Matches] | None = None

    @classmethod
    def whole(
        cls, model: Model, pyramid: FeaturePyramid, context: Context, fold: int | None
    ) -> "ImageScene":
        return cls(model, pyramid, model.scales, range(len(model.scales)), context, fold)

    @property
    def image(self) -> Bytes:
        return self.pyramid.image

    @property
    def scale(self) -> float:
        return self.scales[0] / self.model.scales[0]

    def pool(self, xyxy: Floats, labels: Ints, cells: int, margin: float) -> Floats:
        config = self.model.config
        extents = np.array([attrs.astuple(c.extent) for c in self.model.classes])[labels]
        levels = nearest_levels(extents[:, 0] / measure(xyxy, config.objects), self.scales)
        levels = levels.clip(extents[:, 1], extents[:, 2]).astype(np.intp)
        levels = levels.clip(self.levels[0], self.levels[-1])
        sides = xyxy[:, 2:] - xyxy[:, :2]
        if self.model.from_crops:  # what lay around a crop is not known
            margin = 0
        xyxy = xyxy + margin * np.hstack([-sides, sides])
        pooled = None
        for level in np.unique(levels) if len(levels) else self.levels[-1:]:
            chosen, scale = levels == level, self.scales[level]
            features = self.pyramid.level(scale)
            if features.dtype == np.float16:
                features = features.astype(np.float32)
            if pooled is None:
                pooled = np.empty((len(xyxy), cells, cells, features.shape[2]), np.float32)
            boxes = (xyxy[chosen] * scale + config.grid.padding) / config.grid.cell
            pooled[chosen] = pool(features, boxes, cells)
        assert pooled is not None
        return pooled
