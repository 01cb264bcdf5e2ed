"""Groups of instances with the same annotated view."""

from typing import ClassVar, Literal

import attrs
import numpy as np

from houghkit.components import Context, Grouping, Instances, Latent
from houghkit.data import Dataset
from houghkit.errors import DataError
from houghkit_plugins.latent.groups import MAX_GROUPS, SHARED, membership


@attrs.frozen
class Views(Latent):
    """One group for each annotated view.

    `record["names"]` has each group's view. A class with no labelled instance has one group, "".

    Attributes:
        unlabelled: where the instances with no view go: into every group, or into one named "".
    """

    name: ClassVar[str] = "views"

    unlabelled: Literal["every-group", "own-group"] = "every-group"

    def check(self, data: Dataset) -> None:
        if not any((sample.boxes.views[~sample.boxes.ignore] != "").any() for sample in data):
            raise DataError(
                f"{self} needs view labels, and this data has none: give its objects a pose or "
                "view attribute, or choose a learner that needs none, such as 'isa'"
            )

    def fit(self, instances: Instances, context: Context) -> Grouping:
        labelled = (instances.views != "") | (self.unlabelled == "own-group")
        labels = np.full(len(instances), SHARED)
        names, labels[labelled] = np.unique(instances.views[labelled], return_inverse=True)
        if len(names) > MAX_GROUPS:
            raise DataError(
                f"class '{instances.label}' has {len(names)} different view labels, and {self} "
                f"takes at most {MAX_GROUPS}: merge similar views"
            )
        return Grouping(membership(labels), {"names": names.tolist() or [""]})
