"""What the parts of the speed benchmark share: data, peers, the yardstick and trained models."""

import functools

import numpy as np

import houghkit
from houghkit.data import load_image
from tests.benchmarks.measuring import best_seconds, command, cpu_seconds
from tests.benchmarks.peer import train_peer

TRAINING_SPLITS = {"pennfudan": "train", "bccd": "trainval", "voc2007": "trainval"}


class Bench:
    """Everything is made when it is first needed, so that any part can run alone."""

    def __init__(self, data, scratch):
        self.data, self.scratch = data, scratch
        self.photo = data / "voc2007/JPEGImages/000003.jpg"
        self.peers, self.trained = functools.cache(self._peers), functools.cache(self._trained)

    def training_set(self, name):
        return houghkit.load_dataset(self.data / name, TRAINING_SPLITS[name])

    @functools.cached_property
    def yardstick(self):
        """The seconds that one dlib detector takes on the photograph, enlarged 1.8 times."""
        (peer,) = self.peers("pennfudan")
        seconds = best_seconds(peer.search, np.array(load_image(self.photo)), 1.8, repeats=20)
        self.row("The yardstick", f"{1000 * seconds:.1f} ms")
        return seconds

    def _peers(self, name):
        data = self.training_set(name)
        return [train_peer(data, label) for label in data.classes]

    def _trained(self, name, preset):
        """The model file from `houghkit train` on one thread, and what that cost."""
        model = self.scratch / f"{name}-{preset}.hough"
        options = "--split", TRAINING_SPLITS[name], "--preset", preset, "--jobs", 1
        return model, command("train", self.data / name, "-o", model, *options)

    def tested(self, name, detect, timed=None):
        """The mean seconds for a decoded test image, of `timed` if given, and the voc12 AP."""
        data = houghkit.load_dataset(self.data / name, "test")
        images = [np.array(sample.image()) for sample in data]
        detect(images[0])
        seconds, found = cpu_seconds(list, map(detect, images))
        if timed:
            seconds, _ = cpu_seconds(list, map(timed, images))
        return seconds / len(images), 100 * houghkit.evaluate(found, data, "voc12").mean_ap

    def yardsticks(self, seconds):
        return f"{seconds / self.yardstick:.1f} yardsticks ({seconds:.2f} s)"

    def row(self, work, measured, target=""):
        print(f"| {work} | {measured} | {target} |", flush=True)
