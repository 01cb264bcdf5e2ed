"""The built-in features."""

from houghkit.components import Component, hookimpl
from houghkit_plugins.features.cells import Cells
from houghkit_plugins.features.channels import Channels
from houghkit_plugins.features.dinov2 import Dinov2


@hookimpl
def houghkit_components() -> list[type[Component]]:
    return [Cells, Channels, Dinov2]
