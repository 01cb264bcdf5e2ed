"""The built-in refiners."""

from houghkit.components import Component, hookimpl
from houghkit_plugins.refiners.entry_weights import EntryWeights
from houghkit_plugins.refiners.regression import BoxRegression
from houghkit_plugins.refiners.rescoring import Rescoring
from houghkit_plugins.refiners.rivalry import Rivalry


@hookimpl
def houghkit_components() -> list[type[Component]]:
    return [EntryWeights, BoxRegression, Rescoring, Rivalry]
