"""The built-in refiners."""

from houghkit.components import Component, hookimpl


@hookimpl
def houghkit_components() -> list[type[Component]]:
    return []
