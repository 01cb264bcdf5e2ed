"""Boxes, samples, datasets and detections, and the one image loader."""

from houghkit.data.boxes import Boxes, box_areas, box_intersections, box_iou
from houghkit.data.dataset import Dataset, Sample
from houghkit.data.detections import Detections
from houghkit.data.images import load_image
from houghkit.data.ragged import Ragged

__all__ = [
    "Boxes",
    "Dataset",
    "Detections",
    "Ragged",
    "Sample",
    "box_areas",
    "box_intersections",
    "box_iou",
    "load_image",
]
