"""The built-in potentials."""

from houghkit.components import Component, hookimpl
from houghkit_plugins.potentials.entropy import Entropy
from houghkit_plugins.potentials.sparsity import L1Sparsity


@hookimpl
def houghkit_components() -> list[type[Component]]:
    return [L1Sparsity, Entropy]
