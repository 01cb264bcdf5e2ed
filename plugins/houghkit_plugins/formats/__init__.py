"""The built-in formats."""

from houghkit.components import Component, hookimpl
from houghkit_plugins.formats.coco import Coco
from houghkit_plugins.formats.uiuc import Uiuc
from houghkit_plugins.formats.voc import Voc


@hookimpl
def houghkit_components() -> list[type[Component]]:
    return [Voc, Coco, Uiuc]
