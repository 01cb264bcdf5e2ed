"""The Hough forest of Gall and Lempitsky."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import ClassVar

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
from houghkit.data.arrays import Array, Bytes, Floats, Ints
from houghkit_plugins.codebooks._descent import MAX_NODES, Descent
from houghkit_plugins.codebooks._growing import Grower

CHILD, THRESHOLD, CHANNEL, PLACES, PAIRED = 0, 1, 2, slice(3, 7), 7


@attrs.frozen(eq=False)
class Forest(FittedCodebook):
    """Trees whose leaves are the entries.

    Attributes:
        nodes: the trees' nodes, as `_node.pxd` describes them.
        roots: each tree's first node.
        ranges: (2, channels) the values that become 0 and 255; empty for 8-bit features.
    """

    nodes: Ints
    roots: Ints
    ranges: Floats
    _leaves: int = attrs.field(init=False)
    _needs: tuple[int, int] = attrs.field(init=False)
    _descent: Callable[[int], Descent] = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        nodes, roots = self.nodes, self.roots
        if not (
            nodes.dtype == roots.dtype == np.int32
            and nodes.shape[1:] == (8,)
            and roots.ndim == 1
            and 0 <= roots.min() <= roots.max() < len(nodes)
            and nodes[:, CHANNEL:].min() >= 0
            and nodes[:, PAIRED].max() <= 1
            and -255 <= nodes[:, THRESHOLD].min() <= nodes[:, THRESHOLD].max() <= 255
        ):
            raise ValueError("the forest's arrays do not describe trees")
        if len(nodes) > MAX_NODES:
            raise ValueError(f"a forest may have at most {MAX_NODES:,} nodes")
        children = nodes[:, CHILD]
        follow = (children > np.arange(len(nodes))) & (children < len(nodes) - 1)
        if not (follow | (children == 0)).all():
            raise ValueError("a node's children must come after it")
        needs = int(nodes[:, PLACES].max()) + 1, int(nodes[:, CHANNEL].max()) + 1
        object.__setattr__(self, "_leaves", int((children == 0).sum()))
        object.__setattr__(self, "_needs", needs)
        object.__setattr__(self, "_descent", cache(partial(Descent, nodes, roots, needs[0])))

    @property
    def n_entries(self) -> int:
        return self._leaves

    def assign(self, patches: Patches) -> Matches:
        features = _as_bytes(patches.features, self.ranges)
        side, channels = self._needs
        if patches.size < side or features.shape[2] < channels:
            raise ValueError(f"the trees need patches of {side} cells and {channels} channels")
        rows, columns = (np.asarray(at, np.int64) for at in (patches.rows, patches.columns))
        return Matches(self._descent(features.shape[2])(features, rows, columns))


@attrs.frozen
class HoughForest(Codebook):
    """Random trees that sort patches by class and by their offset from the object's centre.

    Attributes:
        trees: how many trees.
        depth: the greatest depth of a leaf.
        min_leaf: the fewest training patches in a leaf.
        tests: how many tests each node tries.
        thresholds: how many thresholds it tries for each.
        sample: how many of a node's patches its tests are judged on.
        singles: the share of tests that read one value, not the difference of two.
    """

    name: ClassVar[str] = "hough-forest"
    fitted: ClassVar[type[Fitted]] = Forest

    trees: int = bounded(15, 1, 256)
    depth: int = bounded(20, 1, 64)
    min_leaf: int = bounded(10, 1)
    tests: int = bounded(1024, 1, 65536)
    thresholds: int = bounded(4, 1, 64)
    sample: int = bounded(512, 2, 4096)
    singles: float = bounded(0.0, 0, 1)

    def __attrs_post_init__(self) -> None:
        if self.sample < 2 * self.min_leaf:
            raise ValueError("'sample' must be at least twice 'min_leaf'")

    @property
    def partitions(self) -> int:
        return self.trees

    def fit(self, draws: Sequence[TrainingPatches], context: Context) -> Forest:
        ranges = _value_ranges(draws[0])
        features = _as_bytes(draws[0].features, ranges)
        trees = context.map(
            lambda tree: self._grow(features, draws[tree], context.child(tree)),
            range(self.trees),
            "Growing trees",
        )
        roots = np.cumsum([0] + [len(tree) for tree in trees[:-1]], dtype=np.int32)
        for tree, root in zip(trees, roots, strict=True):
            tree[tree[:, CHILD] > 0, CHILD] += root
        return Forest(np.concatenate(trees), roots, ranges)

    def _grow(self, features: Bytes, patches: TrainingPatches, context: Context) -> Ints:
        rng = context.rng()
        order = rng.permutation(len(patches))
        grower = Grower(
            features,
            patches.size,
            patches.rows[order].astype(np.int64),
            patches.columns[order].astype(np.int64),
            patches.labels[order].astype(np.int32),
            patches.offsets[order].astype(np.float32),
            depth=self.depth,
            min_leaf=self.min_leaf,
            tests=self.tests,
            thresholds=self.thresholds,
            sample=self.sample,
            singles=self.singles,
            seed=int(rng.integers(2**63)),
        )
        while grower.grow(500):
            context.check()
        return grower.tree()


def _value_ranges(patches: Patches) -> Floats:
    if patches.features.dtype == np.uint8:
        return np.empty((2, 0), np.float32)
    some = slice(None, None, len(patches) // 5000 + 1)
    values = patches.features[patches.rows[some], patches.columns[some]].astype(np.float32)
    return np.quantile(values, [0.001, 0.999], axis=0).astype(np.float32)


def _as_bytes(features: Array, ranges: Floats) -> Bytes:
    if not ranges.size:
        return features
    low, high = ranges
    gain = 255 / np.maximum(high - low, 1e-12)
    result = np.empty(features.shape, np.uint8)
    for row, values in zip(result, features, strict=True):  # by rows, to need no float copy
        row[:] = np.clip((values - low) * gain + 0.5, 0, 255)
    return result
