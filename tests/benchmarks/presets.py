"""The presets beside dlib, and against each other."""

import functools
import time

import numpy as np

import houghkit
from houghkit.data import load_image
from houghkit.pipeline.pyramid import FeaturePyramid
from tests.benchmarks.measuring import best_seconds, command

#: Detection and training time, as multiples of dlib's.
TARGETS = {
    "pennfudan": {"default": (4, 1), "fast": (1, 0.5)},
    "bccd": {"default": (1, 0.2), "fast": (0.5, 0.1)},
}


def beside_dlib(name, bench):
    """Returns each detector's milliseconds an image and AP."""
    peers = bench.peers(name)
    training = sum(peer.seconds for peer in peers)
    base, ap = bench.tested(
        name,
        lambda image: houghkit.Detections.join([peer.detect(image) for peer in peers]),
        lambda image: [peer.search(image) for peer in peers],
    )
    bench.row(
        f"dlib on {name}", f"detect {1000 * base:.1f} ms, train {training:.0f} s, AP {ap:.1f}"
    )
    points = {"dlib": (1000 * base, ap)}
    for preset, (detect_target, train_target) in TARGETS[name].items():
        model, cost = bench.trained(name, preset)
        detect = functools.partial(houghkit.load(model).detect, min_score=0, jobs=1)
        seconds, ap = bench.tested(name, detect)
        points[preset] = 1000 * seconds, ap
        bench.row(
            f"`{preset}` on {name}, detect",
            f"{seconds / base:.2f} × dlib ({1000 * seconds:.1f} ms), AP {ap:.1f}",
            f"{detect_target} ×",
        )
        bench.row(
            f"`{preset}` on {name}, train",
            f"{cost.cpu / training:.2f} × dlib ({cost.cpu:.0f} s), {cost.megabytes:.0f} MB",
            f"{train_target} ×, 2,000 MB",
        )
    return points


def classes(bench):
    """Few images and steps train these models: their time to detect is what is measured."""
    data, image = bench.training_set("voc2007")[:600], load_image(bench.photo)
    quick = {"refining_images": 15, "calibration_images": 5}
    quick |= {f"refiners.{name}.steps": 20 for name in ("box-regression", "rescoring")}
    one, twenty = (
        best_seconds(houghkit.train(chosen, config=quick).detect, image, jobs=1)
        for chosen in (data.select_classes("car"), data)
    )
    bench.row(
        "20 classes in one model, detect",
        f"{twenty / one:.1f} × one ({1000 * twenty:.0f} ms)",
        "3 ×",
    )


def deep(bench):
    """As in `classes`, a model is trained only as far as its time to detect needs."""
    quick = {"augment.max_images": 6, "augment.min_objects": 0}
    quick |= {f"refiners.{name}.steps": 20 for name in ("box-regression", "rescoring")}
    smear = bench.training_set("bccd")[0].image()
    cases = ("voc2007", load_image(bench.photo), "25, 1.3 ×"), ("bccd", smear, "100")
    for name, image, target in cases:
        detector = houghkit.train(bench.training_set(name), "deep", quick)
        # The most that the preset allows, whatever these few boxes ask for.
        top = (
            detector.config.pyramid.max_top if name == "bccd" else detector.config.objects.max_scale
        )
        scale = top / detector.model.scales[0]
        seconds = best_seconds(detector.detect, image, jobs=1, scale=scale, repeats=2)
        backbone = best_seconds(_features, detector, image, scale, repeats=2)
        measured = f"{bench.yardsticks(seconds)}, {seconds / backbone:.2f} × its backbone"
        bench.row(
            f"`deep` on {image.shape[1]}×{image.shape[0]}, from scale {top}", measured, target
        )


def _features(detector, image, scale):
    pyramid = FeaturePyramid(image, detector.config)
    return [pyramid.level(level * scale) for level in detector.model.scales]


def threads(bench):
    model, alone = bench.trained("pennfudan", "default")
    options = "--split", "train", "-o", bench.scratch / "two.hough", "--jobs", 2
    together = command("train", bench.data / "pennfudan", *options)
    bench.row("Two threads, training", f"{alone.wall / together.wall:.2f} × one", "1.8 ×")
    detector, large = houghkit.load(model), np.tile(load_image(bench.photo), (6, 6, 1))
    one, two = (
        best_seconds(detector.detect, large, jobs=jobs, repeats=3, clock=time.perf_counter)
        for jobs in (1, 2)
    )
    bench.row("Two threads, one image of 7 megapixels", f"{one / two:.2f} × one", "1.8 ×")


def start(bench):
    model, _ = bench.trained("pennfudan", "default")
    for arguments, target in (("--help",), "0.2 s"), (("detect", model, bench.photo), "0.7 s"):
        wall = min(command(*arguments).wall for _ in range(5))
        bench.row(f"`houghkit {arguments[0]}`, whole process", f"{wall:.2f} s", target)
