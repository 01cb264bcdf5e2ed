"""Random vote tables and voters, and what the core must make of them, in plain NumPy."""

import attrs
import numpy as np
from hypothesis import strategies as st

from houghkit.core.accumulator import Accumulator
from houghkit.core.table import VoteTable
from houghkit.core.voters import Voters

#: The core keeps a voter's strength in whole parts of this.
FULL = 256

generators = st.integers(0, 2**32).map(np.random.default_rng)


def random_table(rng, entries=12, slots=2, groups=2, reach=5, instances=5, most_votes=6):
    """The arguments of a `VoteTable`. Some entries have no votes, and some no weight."""
    counts = rng.integers(0, most_votes + 1, entries)
    offsets = rng.integers(-reach, reach + 1, (counts.sum(), 2)).astype(np.int16)
    latent = rng.uniform(0.1, 1, (groups, instances)) * (rng.random((groups, instances)) < 0.8)
    return {
        "starts": np.r_[0, counts.cumsum()].astype(np.int32),
        "offsets": offsets[np.lexsort((*offsets.T, np.repeat(range(entries), counts)))],
        "instances": rng.integers(0, instances, counts.sum()).astype(np.int32),
        "weights": (rng.uniform(0.1, 1, entries) * (rng.random(entries) < 0.8)).astype(np.float32),
        "latent": latent.astype(np.float32),
        "sizes": rng.uniform(2, 12, (instances, 2)).astype(np.float32),
        "slots": slots,
    }


@attrs.define
class Level:
    """One level's voters. Each adds `share` × its strength × its entry's votes."""

    table: dict
    entries: np.ndarray
    sigma: float = 1.0
    cell: float = 1.0
    share: float = attrs.Factory(lambda self: 1 / len(self.entries), takes_self=True)
    strengths: np.ndarray = attrs.Factory(lambda self: np.ones(self.entries.shape), takes_self=True)

    @classmethod
    def random(cls, rng, table, shape, **fields):
        shape = table["slots"], *shape
        return cls(table, rng.integers(0, len(table["weights"]), shape, np.int32), **fields)

    def accumulator(self, table=None, weights=None, gates=()):
        voters = Voters(table or VoteTable(**self.table), self.entries, weights, gates)
        return Accumulator(voters, self.cell, self.sigma)

    def votes(self):
        """Each vote's voter (as a flat position), entry, instance, (x, y) target and weight."""
        starts = self.table["starts"]
        flat = self.entries.ravel()
        voter = np.repeat(np.arange(flat.size), np.diff(starts)[flat])
        vote = np.concatenate([np.arange(starts[entry], starts[entry + 1]) for entry in flat])
        _, y, x = np.unravel_index(voter, self.entries.shape)
        targets = np.column_stack([x, y]) + self.table["offsets"][vote]
        weights = self.share * self.strengths.ravel()[voter] * self.table["weights"][flat[voter]]
        position = voter % self.entries[0].size
        return position, flat[voter], self.table["instances"][vote], targets, weights

    def kernel(self, distances):
        inside = np.abs(distances) <= int(3 * self.sigma + 0.5)
        return np.exp(-0.5 * (distances / self.sigma) ** 2) * inside

    def scores(self):
        """Eq. 3 before its maximum: S(z, h) = Σ_t W[z, t] V(h|t)."""
        *_, instances, targets, weights = self.votes()
        (xs, x), (ys, y) = (np.unique(axis, return_inverse=True) for axis in targets.T)
        raw = np.zeros((len(self.table["latent"]), len(ys), len(xs)))
        np.add.at(raw, (slice(None), y, x), weights * self.table["latent"][:, instances])
        down = self.kernel(np.arange(self.entries.shape[1])[:, None] - ys)
        return down @ raw @ self.kernel(xs[:, None] - np.arange(self.entries.shape[2]))

    def backproject(self, group, y, x):
        """A peak's box, and its votes by position, by instance and by entry."""
        positions, entries, instances, targets, weights = self.votes()
        plain = weights * self.kernel(targets - [x, y]).prod(axis=1)
        added = plain * self.table["latent"][group, instances]
        centre = np.average(targets + 0.5, axis=0, weights=added)
        size = np.exp(np.average(np.log(self.table["sizes"][instances]), axis=0, weights=added))
        # Instances outside the peak's group are not reported.
        in_group = self.table["latent"][group] > 0
        return (
            np.r_[centre - size / 2, centre + size / 2] * self.cell,
            np.bincount(positions, added, self.entries[0].size).reshape(self.entries[0].shape),
            np.bincount(instances, plain, len(in_group)) * in_group,
            np.bincount(entries, added, len(self.table["weights"])),
        )

    def weaken(self, mask, cell, removal):
        """Weaken the voters whose centres lie in a mask of cells of another size."""
        rows, columns = (
            np.minimum((np.arange(own) + 0.5) * self.cell / cell, other).astype(int)
            for own, other in zip(self.entries[0].shape, mask.shape, strict=True)
        )
        under = np.pad(mask, (0, 1))[np.ix_(rows, columns)]
        self.strengths[:, under] = np.floor(self.strengths[:, under] * (1 - removal) * FULL) / FULL


def assert_scores(actual, expected):
    """The core rounds each vote to a small unit."""
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=2e-4)
