"""Plain Hough voting, as a latent matrix."""

from typing import ClassVar

import attrs
import numpy as np

from houghkit.components import Context, Grouping, Instances, Latent


@attrs.frozen
class Marginal(Latent):
    """One group of all training instances: the plain Hough transform."""

    name: ClassVar[str] = "marginal"

    def fit(self, instances: Instances, context: Context) -> Grouping:
        return Grouping(np.ones((1, len(instances)), np.float32))
