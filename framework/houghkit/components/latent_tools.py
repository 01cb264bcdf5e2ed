"""What latent learners and a study's report share: Eq. 5, χ² distances, and W by epoch."""

import base64
import zlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from houghkit.components.context import Context
from houghkit.components.latent import LabelledHypotheses
from houghkit.core.overlap import add_overlaps
from houghkit.data.arrays import Bools, Bytes, Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: The byte that stands for a weight of 1.
FULL = 255


def average_precision(scores: Floats, positive: Bools) -> float:
    """Eq. 5: the mean precision at the positives, where ties count against a hypothesis."""
    found, everything = np.sort(scores[positive]), np.sort(scores)
    hits = len(found) - np.searchsorted(found, found)
    return float(np.mean(hits / (len(everything) - np.searchsorted(everything, found))))


def objective(weights: Floats, hypotheses: LabelledHypotheses) -> float:
    """O(W, R): Eq. 5 of the scores of Eq. 3. There must be a positive hypothesis."""
    scores = hypotheses.votes @ weights.T.astype(np.float32)
    return average_precision(scores.max(axis=1), hypotheses.positive)


def chi_squared_distances(occurrences: "csr_array", context: Context | None = None) -> Floats:
    """½ Σ (a − b)² / (a + b) for each pair of rows, each scaled to add up to 1: (n, n), in 0..1."""
    rows = occurrences.astype(np.float64)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    rows.data /= np.repeat(rows.sum(axis=1), np.diff(rows.indptr))
    by_entry = rows.tocsc()
    columns = by_entry.indptr.astype(np.int64), by_entry.indices.astype(np.int64), by_entry.data
    halves = (np.diff(rows.indptr) > 0) / 2
    distances = np.zeros((len(halves), len(halves)))

    def fill(i: int) -> None:
        # (a − b)² / (a + b) = a + b − 4ab / (a + b), so only shared entries need a visit.
        own = slice(*rows.indptr[i : i + 2])
        add_overlaps(distances[i], rows.indices[own].astype(np.int64), rows.data[own], *columns)
        distances[i] = np.maximum(halves[i] + halves - 2 * distances[i], 0)
        distances[i, i] = 0

    (context or Context()).map(fill, range(len(distances)))
    return distances


def epoch_record(history: Bytes, precisions: list[float]) -> dict[str, Any]:
    """A `Grouping.record` of W in bytes, (epochs, groups, instances), and its `objective`."""
    changes = history.copy()
    changes[1:] ^= history[:-1]  # mostly zeros, which compress
    text = base64.b64encode(zlib.compress(changes.tobytes())).decode()
    packed = {"shape": list(history.shape), "changes": text}
    return {"ap_by_epoch": precisions, "weights_by_epoch": packed}


def weights_by_epoch(record: Mapping[str, Any]) -> Floats:
    """W after each epoch, (epochs, groups, instances), from an `epoch_record`."""
    packed = record["weights_by_epoch"]
    changes = np.frombuffer(zlib.decompress(base64.b64decode(packed["changes"])), np.uint8)
    return as_weights(np.bitwise_xor.accumulate(changes.reshape(packed["shape"])))


def as_weights(matrices: Bytes) -> Floats:
    return matrices / np.float32(FULL)
