"""The built-in codebooks."""

from houghkit.components import Component, hookimpl
from houghkit_plugins.codebooks.forest import HoughForest
from houghkit_plugins.codebooks.kmeans import KMeansISM


@hookimpl
def houghkit_components() -> list[type[Component]]:
    return [HoughForest, KMeansISM]
