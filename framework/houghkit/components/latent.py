"""The `latent` kind: training instances and hypotheses -> the latent matrix W."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import attrs

from houghkit.components.base import Component
from houghkit.components.context import Context
from houghkit.data import Dataset
from houghkit.data.arrays import Bools, Floats, Names

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@attrs.frozen(eq=False)
class LabelledHypotheses:
    """The set R of the latent paper, for one class.

    Attributes:
        votes: V(h|t), a float32 sparse array of hypotheses × instances, with no self-votes.
        positive: (hypotheses,) whether each lies on an object.
    """

    votes: "csr_array"
    positive: Bools


@attrs.frozen(eq=False)
class Instances:
    """The training instances of one class. A mirrored example is an instance of its own.

    Attributes:
        label: the class's name.
        sizes: (n, 2) each box's width and height in level pixels.
        views: (n,) view labels, already mirrored where the instance is; empty for none.
        occurrences: returns a sparse array of instances × entries that counts their patches.
        hypotheses: runs the detector on the validation images, which takes a while.
    """

    label: str
    sizes: Floats
    views: Names
    occurrences: Callable[[], "csr_array"]
    hypotheses: Callable[[], LabelledHypotheses]

    def __len__(self) -> int:
        return len(self.sizes)


@attrs.frozen(eq=False)
class Grouping:
    """A latent matrix.

    Attributes:
        weights: W, (groups, instances), each in 0..1.
        record: JSON values to keep in the model, such as the AP after each epoch. A study's
            report shows "names", one for each group, and what `latent_tools.epoch_record` writes.
    """

    weights: Floats
    record: dict[str, Any] = attrs.field(factory=dict)


@attrs.frozen
class Latent(Component, ABC):
    """Decides which training instances may support the same hypothesis."""

    kind: ClassVar[str] = "latent"

    def check(self, data: Dataset) -> None:
        """Raise `DataError` if the data cannot be learned from. Runs before any training."""

    @abstractmethod
    def fit(self, instances: Instances, context: Context) -> Grouping:
        """Learn one class's W."""
