"""Boxes, samples, datasets and detections, and the one image loader."""

from houghkit.data.boxes import Boxes, box_areas, box_intersections, box_iou
from houghkit.data.builder import Annotation, DatasetBuilder, Orientation
from houghkit.data.checks import check_dataset, require_usable, summarise
from houghkit.data.dataset import Dataset, Sample
from houghkit.data.detections import Detections
from houghkit.data.folders import ImageFinder, list_images
from houghkit.data.images import load_image
from houghkit.data.pixels import PixelFormat
from houghkit.data.problems import Problem
from houghkit.data.ragged import Ragged
from houghkit.data.results import read_results
from houghkit.data.writers import write_coco, write_counts, write_csv, write_labelme

__all__ = [
    "Annotation",
    "Boxes",
    "Dataset",
    "DatasetBuilder",
    "Detections",
    "ImageFinder",
    "Orientation",
    "PixelFormat",
    "Problem",
    "Ragged",
    "Sample",
    "box_areas",
    "box_intersections",
    "box_iou",
    "check_dataset",
    "list_images",
    "load_image",
    "read_results",
    "require_usable",
    "summarise",
    "write_coco",
    "write_counts",
    "write_csv",
    "write_labelme",
]
