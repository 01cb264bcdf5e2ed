"""The built-in features."""

from houghkit.components import Component, hookimpl
from houghkit_plugins.features.channels import Channels


@hookimpl
def houghkit_components() -> list[type[Component]]:
    return [Channels]
