"""Groups of instances whose patches fall in the same entries."""

from typing import TYPE_CHECKING, ClassVar, Literal

import attrs
import numpy as np

from houghkit.components import Context, Grouping, Instances, Latent, bounded
from houghkit.data.arrays import Floats
from houghkit_plugins.latent._overlap import add_overlaps
from houghkit_plugins.latent.groups import MAX_GROUPS, SHARED, membership

if TYPE_CHECKING:
    from scipy.sparse import csr_array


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


@attrs.frozen
class Similarity(Latent):
    """Clusters instances agglomeratively, by the χ² distance of their occurrence histograms.

    An instance with no occurrences belongs to every group.

    Attributes:
        groups: the most groups to form.
        linkage: the distance between clusters. "average" tends to split off single outliers.
    """

    name: ClassVar[str] = "similarity"

    groups: int = bounded(2, 1, MAX_GROUPS)
    linkage: Literal["ward", "average", "complete"] = "ward"

    def fit(self, instances: Instances, context: Context) -> Grouping:
        from scipy.cluster import hierarchy
        from scipy.spatial.distance import squareform

        occurrences = instances.occurrences()
        seen = np.flatnonzero(occurrences.sum(axis=1))
        labels = np.full(len(instances), SHARED)
        if len(seen) > 1:
            pairs = squareform(chi_squared_distances(occurrences[seen], context), checks=False)
            if self.linkage == "ward":  # it needs a Euclidean distance, which the root of χ² is
                np.sqrt(pairs, out=pairs)
            tree = hierarchy.linkage(pairs, self.linkage)
            labels[seen] = hierarchy.fcluster(tree, self.groups, "maxclust")
        return Grouping(membership(labels))
