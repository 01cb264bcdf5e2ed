"""Plans the parts of the examples that patches are drawn from."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from houghkit.data.arrays import Bools, Floats
from houghkit.pipeline.geometry import measure, nearest_levels
from houghkit.pipeline.model import Extent
from houghkit.pipeline.pyramid import Window
from houghkit.pipeline.stages.course import Course

#: A background region holds up to this many patches along each side.
BACKGROUND_SIDE = 24
#: Fewer images without the classes than this are too few to supply the background.
ENOUGH_EMPTY_IMAGES = 20
#: Seen at a scale this many times too large or small, an object counts as background.
WRONG_SCALE = 2.0


@attrs.frozen(eq=False)
class Region:
    """A window of an example's features.

    Attributes:
        box: the object's box in level pixels; None for background.
        place: which of the example's boxes that is.
    """

    example: int
    window: Window
    box: Floats | None = None
    place: int = -1

    @property
    def cells(self) -> int:
        return self.window.rows * self.window.columns


@attrs.frozen(eq=False)
class RegionPlanner:
    """Attributes: `labels` are the classes of the head that is being fitted."""

    course: Course
    scales: Sequence[float]
    extents: Sequence[Extent]
    from_crops: bool
    labels: Sequence[int]

    def objects(self, label: int) -> list[Region]:
        """A region for each object of a class that is no twin, in the order of the examples."""
        config, extent, regions = self.course.config, self.extents[label], []
        # An object much too small for the largest level would only teach a blur.
        largest = math.inf if config.pyramid.top else 1.5 * self.scales[extent.first]
        for index, example in enumerate(self.course.examples):
            places = np.flatnonzero((example.truth.labels == label) & ~example.truth.ignore)
            for place in places[places < example.own_boxes].tolist():
                xyxy = example.truth.xyxy[place]
                scale = self.scale_of(xyxy, label)
                if scale <= largest:
                    regions.append(self.around(index, xyxy, scale, place))
        return regions

    def scale_of(self, xyxy: Floats, label: int) -> float:
        """The scale that gives a box its class's size, or the nearest that the features allow."""
        config, extent = self.course.config, self.extents[label]
        wanted = extent.size / measure(xyxy[None], config.objects)
        if config.features.margin is not None:
            return float(wanted[0])
        scales = self.scales[extent.first : extent.last + 1]
        return scales[int(nearest_levels(wanted, scales)[0])]

    def around(self, example: int, xyxy: Floats, scale: float, place: int = -1) -> Region:
        """The patches whose centres lie in a box or its context; background if `place` is −1."""
        box = xyxy * scale
        reach = (box[2:] - box[:2]) * self.course.config.patches.context
        window = self._window(example, scale, box[:2] - reach, box[2:] + reach)
        return Region(example, window, box if place >= 0 else None, place)

    def background(self, patches: int, cells: int, rng: np.random.Generator) -> list[Region]:
        """Random regions with several times so many patches, and at most so many cells."""
        course, grid = self.course, self.course.config.grid
        sources = self._empty_examples() or range(len(course.examples))
        first = min(self.extents[label].first for label in self.labels)
        last = max(self.extents[label].last for label in self.labels)
        scales = np.array(self.scales[first : last + 1])
        # Large levels hold most voters, but small ones must be learned too.
        chances = np.cumsum(scales) / scales.sum()
        regions: list[Region] = []
        wanted = 3 * patches
        while wanted > 0 and cells > 0 and len(regions) < patches:
            example = sources[len(regions) % len(sources)]
            scale = float(scales[np.searchsorted(chances[:-1], rng.random())])
            side, level = (
                BACKGROUND_SIDE * grid.cell,
                np.array(course.examples[example].size) * scale,
            )
            low = (rng.random(2) * (level + side) - side).clip(0, np.maximum(level - side, 0))
            window = self._window(example, scale, low, low + side)
            regions.append(Region(example, window))
            edge = grid.patch // grid.cell - 1
            wanted -= (window.rows - edge) * (window.columns - edge)
            cells -= window.rows * window.columns
        return regions

    def centres(self, window: Window) -> tuple[Floats, Floats]:
        """The x and y, in level pixels, of the centres of a window's patches."""
        grid = self.course.config.grid
        edge = grid.patch // grid.cell - 1
        x = window.left + grid.patch / 2 + grid.cell * np.arange(window.columns - edge)
        return x, window.top + grid.patch / 2 + grid.cell * np.arange(window.rows - edge)

    def is_background(self, region: Region) -> Bools:
        """Which of a region's (rows, columns) patches are centred on none of the head's objects."""
        config, scale = self.course.config, region.window.scale
        truth, (x, y) = self.course.examples[region.example].truth, self.centres(region.window)
        boxes = truth.xyxy * scale
        covering = np.isin(truth.labels, self.labels)
        if config.patches.background == "outside-boxes":
            sizes = np.array([extent.size for extent in self.extents])[truth.labels]
            ratios = measure(boxes, config.objects) / sizes
            covering &= truth.crowd | (np.abs(np.log(ratios)) < math.log(WRONG_SCALE))
        x1, y1, x2, y2 = boxes[covering].T[:, :, None]
        across, down = (x1 <= x) & (x <= x2), (y1 <= y) & (y <= y2)
        free: Bools = ~(down.T @ across)
        return free

    def _empty_examples(self) -> list[int]:
        examples = self.course.examples
        empty = [
            i for i, e in enumerate(examples) if not np.isin(e.truth.labels, self.labels).any()
        ]
        enough = sum(examples[i].is_original for i in empty) >= ENOUGH_EMPTY_IMAGES
        preferred = self.course.config.patches.background == "empty-images" and enough
        return empty if preferred or self.from_crops else []

    def _window(self, example: int, scale: float, low: Floats, high: Floats) -> Window:
        """The window of the patches centred between two corners, and inside the image."""
        grid = self.course.config.grid
        level = np.array(self.course.examples[example].size) * scale
        border = np.minimum(grid.patch / 2 if self.from_crops else 0, level / 2)
        low, high = low.clip(border, level - border), high.clip(border, level - border)
        # Patches lie on the level's own cells, whose first is centred on half a step.
        first = np.ceil((low - grid.step / 2) / grid.cell)
        counts = np.maximum(np.floor((high - grid.step / 2) / grid.cell) - first + 1, 1)
        left, top = first * grid.cell - grid.padding
        columns, rows = counts.astype(int) + grid.patch // grid.cell - 1
        return Window(scale, float(left), float(top), int(columns), int(rows))
