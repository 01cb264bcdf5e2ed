"""The codebook of Leibe's Implicit Shape Model."""

import math
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from houghkit.components import (
    Codebook,
    Context,
    Fitted,
    FittedCodebook,
    Matches,
    Patches,
    TrainingPatches,
    bounded,
)
from houghkit.data.arrays import Array, Floats, Ints
from houghkit_plugins.codebooks._largest import take_largest

#: Patches handled at once: enough for a quick matrix product, and few enough to stay in cache.
CHUNK = 256
#: How many patches the projection and the bandwidth are learned from.
SAMPLE = 8192


def _as_floats(values: Any) -> Floats:
    return np.ascontiguousarray(values, np.float32)


def _cells(patches: Patches, which: Array | slice, step: int) -> Floats:
    """Some patches as (n, cells, channels)."""
    windows = patches.windows(which, step).transpose(0, 2, 3, 1)
    return _as_floats(windows).reshape(len(windows), -1, windows.shape[3])


@attrs.frozen(eq=False)
class FittedKMeans(FittedCodebook):
    """Cluster centres among projected patches.

    Attributes:
        step: a descriptor is made from every `step`-th cell of a patch.
        mean, projection: (values,) and (values, dimensions), from those cells to the descriptor.
        normalise: whether descriptors are scaled to unit length.
        centres: (entries, dimensions).
        neighbours: how many entries a patch matches.
        bandwidth: a match's share falls by a factor e for each such growth of squared distance.
    """

    step: int
    mean: Floats = attrs.field(converter=_as_floats)
    projection: Floats = attrs.field(converter=_as_floats)
    normalise: bool
    centres: Floats = attrs.field(converter=_as_floats)
    neighbours: int
    bandwidth: float

    def __attrs_post_init__(self) -> None:
        wanted = (*self.mean.shape, *self.centres.shape[1:])
        if (self.mean.ndim, self.centres.ndim) != (1, 2) or self.projection.shape != wanted:
            raise ValueError("the shapes of the mean, the projection and the centres disagree")
        if not all(np.isfinite(a).all() for a in (self.mean, self.projection, self.centres)):
            raise ValueError("the mean, the projection and the centres must be finite")
        if not (isinstance(self.neighbours, int) and 1 <= self.neighbours <= self.n_entries):
            raise ValueError(f"{self.n_entries} entries cannot give {self.neighbours} neighbours")
        if not (isinstance(self.step, int) and self.step >= 1 and self.bandwidth > 0):
            raise ValueError("the step must be a whole number, and it and the bandwidth positive")

    @property
    def n_entries(self) -> int:
        return len(self.centres)

    def describe(self, patches: Patches) -> Iterator[tuple[slice, Floats]]:
        """Runs of the patches, each with its (n, dimensions) descriptors."""
        origin = self.mean @ self.projection
        for first in range(0, len(patches), CHUNK):
            run = slice(first, first + CHUNK)
            cells = _cells(patches, run, self.step)
            descriptors = cells.reshape(len(cells), -1) @ self.projection - origin
            if self.normalise:
                descriptors /= np.linalg.norm(descriptors, axis=1, keepdims=True) + 1e-12
            yield run, descriptors

    def nearest(self, patches: Patches) -> tuple[Ints, Floats]:
        """(neighbours, n) entries, and how far each one's squared distance exceeds the first's."""
        # |x − c|² = |x|² − (2c, −|c|²) · (x, 1), so one product ranks all the centres.
        targets = np.vstack([2 * self.centres.T, -np.square(self.centres).sum(axis=1)])
        entries = np.empty((self.neighbours, len(patches)), np.int32)
        closeness = np.empty(entries.shape, np.float32)
        points = np.ones((CHUNK, len(targets)), np.float32)
        products = np.empty((CHUNK, self.n_entries), np.float32)
        for run, descriptors in self.describe(patches):
            n = len(descriptors)
            points[:n, :-1] = descriptors
            np.matmul(points[:n], targets, out=products[:n])
            take_largest(products[:n], entries[:, run], closeness[:, run])
        return entries, closeness[0] - closeness

    def assign(self, patches: Patches) -> Matches:
        entries, excess = self.nearest(patches)
        weights = np.exp(excess / -self.bandwidth)
        return Matches(entries, weights / weights.sum(axis=0))


@attrs.frozen
class KMeansISM(Codebook):
    """Leibe's Implicit Shape Model: k-means entries, of which a patch matches the nearest few.

    Attributes:
        entries: the most clusters to form.
        neighbours: how many entries share a patch's vote, the nearer ones taking more.
        dimensions: how many principal components of the standardised channels describe a patch.
        normalise: whether to scale descriptors to unit length, which compares them by angle.
        cells: the most cells along a patch's side that are read; larger patches are subsampled.
        iterations: the most rounds of k-means.
    """

    name: ClassVar[str] = "kmeans-ism"
    fitted: ClassVar[type[Fitted]] = FittedKMeans

    entries: int = bounded(1024, 1)
    neighbours: int = bounded(3, 1, 64)
    dimensions: int = bounded(48, 1)
    normalise: bool = False
    cells: int = bounded(4, 1)
    iterations: int = bounded(10, 1)

    def fit(self, draws: Sequence[TrainingPatches], context: Context) -> FittedKMeans:
        (patches,) = draws
        rng = context.rng(self.name)
        seed = int(rng.integers(2**31))
        chosen = np.sort(rng.permutation(len(patches))[:SAMPLE])
        sample = Patches(
            patches.features, patches.size, patches.rows[chosen], patches.columns[chosen]
        )
        codebook = self.project(sample, seed)
        descriptors = np.concatenate([run for _, run in codebook.describe(patches)])
        context.check()
        centres = self.cluster(descriptors, seed)
        neighbours = min(self.neighbours, len(centres))
        codebook = attrs.evolve(codebook, centres=centres, neighbours=neighbours)
        # A typical patch's last neighbour then weighs 1/e of its first.
        _, excess = codebook.nearest(sample)
        return attrs.evolve(codebook, bandwidth=max(float(excess[-1].mean()), 1e-6))

    def project(self, sample: Patches, seed: int) -> FittedKMeans:
        """A codebook that describes patches, and has a single entry so far."""
        from sklearn.utils.extmath import randomized_svd

        step = math.ceil(sample.size / self.cells)
        cells = _cells(sample, np.s_[:], step)
        mean = cells.mean(axis=0, dtype=np.float64)
        cells -= mean
        spread = np.sqrt(np.square(cells).mean(axis=(0, 1), dtype=np.float64))
        # The floor keeps the noise in a nearly constant channel from being blown up.
        spread = np.maximum(spread, spread.mean() / 4 or 1)
        cells /= spread
        values = cells.reshape(len(cells), -1)
        *_, axes = randomized_svd(values, min(self.dimensions, *values.shape), random_state=seed)
        projection = (axes / np.tile(spread, len(mean))).T
        origin = np.zeros((1, len(axes)))
        return FittedKMeans(step, mean.ravel(), projection, self.normalise, origin, 1, 1.0)

    def cluster(self, descriptors: Floats, seed: int) -> Floats:
        """The centres of the clusters that have members."""
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning

        # k-means++ would cost more than all the rounds together.
        entries = min(self.entries, len(descriptors))
        kmeans = KMeans(
            entries, init="random", n_init=1, max_iter=self.iterations, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            kmeans.fit(descriptors)  # it warns where repeated patches leave clusters empty
        centres: Floats = kmeans.cluster_centers_[np.unique(kmeans.labels_)]
        return centres
