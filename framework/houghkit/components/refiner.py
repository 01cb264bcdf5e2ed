"""The `refiner` kind: hypotheses -> better scores and boxes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

import attrs

from houghkit.components.base import Fitted, Learner
from houghkit.components.context import Context
from houghkit.components.hypotheses import Hypotheses
from houghkit.data.arrays import Bools, Bytes, Floats, Ints


class Scene(Protocol):
    """An image that hypotheses were found in."""

    @property
    def image(self) -> Bytes:
        """The 8-bit (h, w, bands) pixels."""

    @property
    def fold(self) -> int | None:
        """For a training image, its fold: score it with nothing learned from that fold."""

    @property
    def scale(self) -> float:
        """Lengths in the image, times this, compare with lengths in the training images."""

    @property
    def context(self) -> Context:
        """The threads that work on this image may use."""

    def pool(self, xyxy: Floats, labels: Ints, cells: int, margin: float) -> Floats:
        """The mean features on a grid over each box, as (n, cells, cells, channels) float32.

        The grid reaches past each side by `margin` times the box's width or height. It is read
        from the pyramid level at which the box has its class's usual size.
        """


@attrs.frozen(eq=False)
class Truth:
    """A training image's objects.

    Attributes:
        labels: (n,) class indices.
        ignore: (n,) boxes that are neither objects nor background.
        crowd: (n,) ignored boxes that hold many objects.
    """

    xyxy: Floats
    labels: Ints
    ignore: Bools
    crowd: Bools


@attrs.frozen(eq=False)
class FittedRefiner(Fitted, ABC):
    @abstractmethod
    def refine(self, hypotheses: Hypotheses, scene: Scene) -> Hypotheses:
        """New scores or boxes for the hypotheses, or for some. Called from several threads."""


@attrs.frozen
class Refiner(Learner, ABC):
    """Learns to correct hypotheses, from ones that were found out of fold."""

    kind: ClassVar[str] = "refiner"
    #: Whether it reads `support`, `by_instance` or `by_entry`. If not, training saves their memory.
    reads_votes: ClassVar[bool] = True

    @abstractmethod
    def observe(self, hypotheses: Hypotheses, scene: Scene, truth: Truth, context: Context) -> Any:
        """Whatever `fit` needs of one training image. Called from several threads."""

    @abstractmethod
    def fit(self, observations: Sequence[Any], n_classes: int, context: Context) -> FittedRefiner:
        """Learn from what `observe` returned for each image."""
