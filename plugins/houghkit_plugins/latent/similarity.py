"""Groups of instances whose patches fall in the same entries."""

from typing import ClassVar, Literal

import attrs
import numpy as np

from houghkit.components import Context, Grouping, Instances, Latent, bounded
from houghkit.components.latent_tools import chi_squared_distances
from houghkit_plugins.latent.groups import MAX_GROUPS, SHARED, membership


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
