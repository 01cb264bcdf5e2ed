"""Groups of instances with like boxes."""

from typing import ClassVar

import attrs
import numpy as np

from houghkit.components import Context, Grouping, Instances, Latent, bounded
from houghkit_plugins.latent.groups import MAX_GROUPS, membership


@attrs.frozen
class AspectRatio(Latent):
    """Groups instances by k-means on the logarithms of their boxes' aspect ratios.

    Groups run from the tallest to the widest; `record["aspect_ratios"]` has their width / height.

    Attributes:
        groups: how many groups to form, if there are that many different ratios.
    """

    name: ClassVar[str] = "aspect-ratio"

    groups: int = bounded(2, 1, MAX_GROUPS)

    def fit(self, instances: Instances, context: Context) -> Grouping:
        from sklearn.cluster import KMeans
        from threadpoolctl import threadpool_limits

        # Rounded, so that one ratio reached by different rescalings counts once.
        ratios = np.log(instances.sizes[:, :1] / instances.sizes[:, 1:], dtype=float).round(4)
        groups = min(self.groups, len(np.unique(ratios)))
        seed = int(context.rng(self.name).integers(2**31))
        with threadpool_limits(1, "openmp"):
            clusters = KMeans(groups, n_init=10, random_state=seed).fit(ratios)
        centres = clusters.cluster_centers_[:, 0]
        weights = membership(centres.argsort().argsort()[clusters.labels_])
        means = np.exp(weights @ ratios[:, 0] / weights.sum(axis=1))
        return Grouping(weights, {"aspect_ratios": means.tolist()})
