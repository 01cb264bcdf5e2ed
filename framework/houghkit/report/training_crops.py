"""Finding again, in a dataset, the objects that a model learned from."""

from collections import defaultdict

import numpy as np

from houghkit.data import Dataset
from houghkit.errors import DataError
from houghkit.pipeline.model import Model
from houghkit.report.crops import Crop

#: Data is taken for other data with the same names if fewer of its boxes have their old shape.
UNCHANGED = 0.25

_ADVICE = "give the data and split that the model was trained on"


def training_crops(model: Model, data: Dataset) -> dict[tuple[int, int], Crop]:
    """Where `data` has each training object, by the image and place that it had in training."""
    images, names = _images(model, data), [learned.name for learned in model.classes]
    boxes = {i: data[i].boxes[np.isin(data[i].boxes.labels, names)] for i in images.values()}
    crops, unchanged = {}, set()
    for learned in model.classes:
        known = learned.instances
        columns = known.images.tolist(), known.objects.tolist(), known.sizes.tolist()
        for image, place, (width, height) in zip(*columns, strict=True):
            own = boxes[images[image]]
            if place >= len(own) or own.labels[place] != learned.name:
                raise DataError(
                    f"object {place + 1} of {data[images[image]].path} is no '{learned.name}', "
                    f"as it was in training; {_ADVICE}"
                )
            x1, y1, x2, y2 = own.xyxy[place]
            crops[image, place] = Crop(images[image], own.xyxy[place])
            if abs((x2 - x1) * height / ((y2 - y1) * width) - 1) < 1e-4:
                unchanged.add((image, place))
    if len(unchanged) < UNCHANGED * len(crops):
        raise DataError(f"the data's boxes do not have the shapes of those in training; {_ADVICE}")
    return crops


def _images(model: Model, data: Dataset) -> dict[int, int]:
    """Each training image's index in `data`, which may hold others too, in any order."""
    files = {
        image: file
        for known in (learned.instances for learned in model.classes)
        for image, file in zip(known.images.tolist(), known.files.tolist(), strict=True)
    }
    by_name = defaultdict(set)
    for index, sample in enumerate(data):
        by_name[sample.path.name].add(index)
    if all(image in by_name[file] for image, file in files.items()):
        return {image: image for image in files}
    for file in files.values():
        if len(by_name[file]) != 1:
            count = "several images" if by_name[file] else "no image"
            raise DataError(f"the data has {count} named {file}; {_ADVICE}")
    return {image: min(by_name[file]) for image, file in files.items()}
