"""Saving a dataset in the layout of PASCAL VOC."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from houghkit.data import Boxes, Dataset
from houghkit.data.files import atomic_write


def write_dataset(data: Dataset, folder: str | Path, split: str) -> None:
    """Write 8-bit images as one split of the dataset in `folder`, beside any other splits."""
    folder = Path(folder)
    names = [f"{split}-{index:04d}" for index in range(len(data))]
    for name, sample in zip(names, data, strict=True):
        image = Image.fromarray(sample.image())
        with atomic_write(folder / "JPEGImages" / f"{name}.png") as file:
            image.save(file, "PNG", compress_level=1)
        with atomic_write(folder / "Annotations" / f"{name}.xml") as file:
            file.write(_annotation(f"{name}.png", image, sample.boxes))
    with atomic_write(folder / "ImageSets" / "Main" / f"{split}.txt") as file:
        file.write("".join(f"{name}\n" for name in names).encode())


def _annotation(filename: str, image: Image.Image, boxes: Boxes) -> bytes:
    root = _element("annotation", filename=filename)
    root.append(
        _element("size", width=image.width, height=image.height, depth=len(image.getbands()))
    )
    for xyxy, label, view, ignore in zip(
        boxes.xyxy, boxes.labels, boxes.views, boxes.ignore, strict=True
    ):
        item = _element("object", name=label, pose=view or "Unspecified", difficult=int(ignore))
        xmin, ymin, xmax, ymax = (xyxy + np.array([1, 1, 0, 0])).round(2)
        item.append(_element("bndbox", xmin=xmin, ymin=ymin, xmax=xmax, ymax=ymax))
        root.append(item)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode").encode()


def _element(tag: str, **children: object) -> ElementTree.Element:
    element = ElementTree.Element(tag)
    for name, value in children.items():
        ElementTree.SubElement(element, name).text = str(value)
    return element
