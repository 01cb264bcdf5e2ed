"""The pluggy hook through which a package offers its components."""

from collections.abc import Iterable

import pluggy

from houghkit.components.base import Component

hookimpl = pluggy.HookimplMarker("houghkit")
hookspec = pluggy.HookspecMarker("houghkit")


@hookspec
def houghkit_components() -> Iterable[type[Component]]:
    """The component classes of a module named in the `houghkit` entry-point group."""
    raise NotImplementedError
