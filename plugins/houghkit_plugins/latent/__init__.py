"""The built-in latent learners."""

from houghkit.components import Component, hookimpl
from houghkit_plugins.latent.aspect_ratio import AspectRatio
from houghkit_plugins.latent.gradient import Gradient
from houghkit_plugins.latent.isa import ISA
from houghkit_plugins.latent.marginal import Marginal
from houghkit_plugins.latent.similarity import Similarity
from houghkit_plugins.latent.views import Views


@hookimpl
def houghkit_components() -> list[type[Component]]:
    return [Marginal, AspectRatio, Similarity, Views, ISA, Gradient]
