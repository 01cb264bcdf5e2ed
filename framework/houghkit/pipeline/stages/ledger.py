"""Entry weights from the counts of sampled patches, with or without some images' own."""

from collections.abc import Collection, Sequence

import numpy as np

from houghkit.core.table import VoteTable
from houghkit.data import Ragged
from houghkit.data.arrays import Floats, Ints
from houghkit.pipeline.model import Model


def entry_weights(counts: Ints, gate: float) -> Floats:
    """The weight of one vote, by class and entry, from the (classes + 1, entries) patch counts.

    The last row is the background. p(class | entry) is taken against all other patches, as if
    the class and they were equally common, and is shared among the entry's votes.
    """
    counts = counts.astype(np.float32)
    own, others = counts[:-1], counts.sum(axis=0) - counts[:-1]
    own_share, other_share = (
        c / np.maximum(c.sum(axis=1, keepdims=True), 1) for c in (own, others)
    )
    probability = own_share / np.maximum(own_share + other_share, 1e-30)
    weights: Floats = (probability > gate) * probability / np.maximum(own, 1)
    return weights


class Ledger:
    """A model's vote tables as they would be if some images had given no patches.

    Hypotheses on a training image then get no votes from its own objects, and no entry is
    trusted or gated on account of that image.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._counts: list[Ints] = []
        self._by_image: list[Ragged] = []
        for head in model.heads:
            n_entries = head.codebook.n_entries
            images, cells = list[Ints](), list[Ints]()
            for row, label in enumerate(head.labels):
                learned = model.classes[label]
                entries = np.repeat(np.arange(n_entries), np.diff(learned.votes.starts))
                images.append(learned.instances.images[learned.votes.instances])
                cells.append(row * n_entries + entries)
            images.append(head.background[:, 0])
            cells.append(len(head.labels) * n_entries + head.background[:, 1])
            image, cell = np.concatenate(images), np.concatenate(cells)
            size = (len(head.labels) + 1) * n_entries
            self._counts.append(np.bincount(cell, minlength=size).reshape(-1, n_entries))
            self._by_image.append(Ragged.from_lengths(np.bincount(image), cell[image.argsort()]))

    def tables(self, without: Collection[int], labels: Sequence[int]) -> dict[int, VoteTable]:
        """The tables of some classes. A class that is in no other image keeps its whole table."""
        model, tables = self._model, {}
        for head, counts, by_image in zip(model.heads, self._counts, self._by_image, strict=True):
            if set(labels).isdisjoint(head.labels):
                continue
            own = by_image.take(np.array([i for i in without if i < len(by_image)], int)).rows
            remaining = counts - np.bincount(own, minlength=counts.size).reshape(counts.shape)
            weights = entry_weights(remaining, model.config.voting.gate)
            for row, label in enumerate(head.labels):
                if label in labels:
                    learned = model.classes[label]
                    kept = ~np.isin(learned.instances.images, list(without))
                    tables[label] = (
                        model.vote_table(label, weights[row], learned.latent * kept)
                        if kept.any()
                        else model.vote_table(label)
                    )
        return tables
