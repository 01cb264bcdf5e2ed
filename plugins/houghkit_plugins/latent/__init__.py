"""The built-in latent learners."""

from houghkit.components import Component, hookimpl
from houghkit_plugins.latent.marginal import Marginal


@hookimpl
def houghkit_components() -> list[type[Component]]:
    return [Marginal]
