"""The built-in evaluators."""

from houghkit.components import Component, hookimpl
from houghkit_plugins.evaluators.coco import Coco
from houghkit_plugins.evaluators.uiuc import Uiuc
from houghkit_plugins.evaluators.voc import Voc07, Voc12


@hookimpl
def houghkit_components() -> list[type[Component]]:
    return [Voc07, Voc12, Coco, Uiuc]
