"""dlib's HOG detector: the trainable CPU detector that houghkit is measured against."""

import attrs
import dlib
import numpy as np

from houghkit import Detections
from houghkit.core.suppression import survivors
from tests.benchmarks.measuring import cpu_seconds


@attrs.frozen
class Settings:
    """Chosen for each class on validation data."""

    c: float
    window: int
    resize: float
    epsilon: float


SETTINGS = {
    "person": Settings(20, 6400, 0.7, 0.05),
    "WBC": Settings(50, 6400, 0.5, 0.05),
    "RBC": Settings(5, 3600, 0.66, 0.2),
    "Platelets": Settings(50, 2500, 1.5, 0.05),
}


@attrs.frozen
class Peer:
    """One trained detector, and the CPU seconds that training took."""

    label: str
    seconds: float
    detector: object

    def search(self, image, resize=None, threshold=0):
        """What is timed. A lower threshold lets so many boxes through that they slow dlib down."""
        resized = dlib.resize_image(image, resize or SETTINGS[self.label].resize)
        return dlib.simple_object_detector.run_multiple([self.detector], resized, 0, threshold)

    def detect(self, image):
        """What is scored."""
        (found, scores, _), resize = self.search(image, None, -1.5), SETTINGS[self.label].resize
        xyxy = [(box.left(), box.top(), box.right() + 1, box.bottom() + 1) for box in found]
        boxes = Detections(np.array(xyxy) / resize, scores, [self.label] * len(scores))
        # Where training boxes overlap, dlib learns to keep duplicates, which costs it 10 points.
        return boxes[survivors(boxes.xyxy.astype(float), np.zeros(len(boxes), np.int32), 0.5)]


def train_peer(data, label):
    """dlib needs one aspect ratio, and boxes not much smaller than its window."""
    settings = SETTINGS[label]
    boxes = [sample.boxes.xyxy[sample.boxes.labels == label] * settings.resize for sample in data]
    width, height = (np.vstack(boxes)[:, 2:] - np.vstack(boxes)[:, :2]).T
    stretch = np.mean(width / height) ** np.array([0.5, -0.5])
    images = [dlib.resize_image(np.array(sample.image()), settings.resize) for sample in data]
    rectangles = []
    for xyxy in boxes:
        sizes = np.sqrt((xyxy[:, 2:] - xyxy[:, :2]).prod(axis=1, keepdims=True))
        radii = np.maximum(sizes, 0.85 * settings.window**0.5) * stretch / 2
        centres = (xyxy[:, :2] + xyxy[:, 2:]) / 2
        corners = np.rint(np.hstack([centres - radii, centres + radii - 1])).astype(int)
        rectangles.append([dlib.rectangle(*row) for row in corners.tolist()])

    try:
        return Peer(label, *_train(images, rectangles, settings))
    except RuntimeError:  # dlib does not say which images it refuses, so try each alone
        usable = [
            pair for pair in zip(images, rectangles, strict=True) if _accepts(*pair, settings)
        ]
        return Peer(label, *_train(*map(list, zip(*usable, strict=True)), settings))


def _train(images, rectangles, settings):
    options = dlib.simple_object_detector_training_options()
    options.add_left_right_image_flips, options.upsample_limit, options.num_threads = True, 0, 1
    options.C, options.epsilon = settings.c, settings.epsilon
    options.detection_window_size = settings.window
    return cpu_seconds(dlib.train_simple_object_detector, images, rectangles, options)


def _accepts(image, rectangles, settings):
    try:
        if rectangles:
            _train([image], [rectangles], attrs.evolve(settings, epsilon=1e9))
    except RuntimeError:
        return False
    return True
