"""The built-in formats."""

from houghkit.components import Component, hookimpl
from houghkit_plugins.formats.coco import Coco
from houghkit_plugins.formats.labelme import LabelMe
from houghkit_plugins.formats.table import Csv
from houghkit_plugins.formats.uiuc import Uiuc
from houghkit_plugins.formats.voc import Voc
from houghkit_plugins.formats.yolo import Yolo


@hookimpl
def houghkit_components() -> list[type[Component]]:
    return [Voc, Coco, Yolo, Csv, LabelMe, Uiuc]
