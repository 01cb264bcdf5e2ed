"""How time and memory grow with the pixels, the objects and the training images."""

import shutil

import numpy as np
from PIL import Image

import houghkit
from houghkit.data import load_image
from houghkit.testing.scenes import generate
from tests.benchmarks.measuring import best_seconds, command


def _compare(bench, work, small, large, target):
    memory = f"{small.megabytes:.0f} → {large.megabytes:.0f} MB"
    bench.row(work, f"{large.cpu / small.cpu:.1f} × the time ({large.cpu:.0f} s), {memory}", target)


def pixels(bench):
    model, _ = bench.trained("pennfudan", "default")
    mosaic, costs = np.tile(load_image(bench.photo), (27, 20, 1)), []
    for side in 3162, 10_000:
        path = bench.scratch / f"{side}.jpg"
        Image.fromarray(mosaic[:side, :side]).save(path)
        costs.append(command("detect", model, path, "--jobs", 1))
    _compare(bench, "Detect, 10 → 100 megapixels", *costs, "10 ×, 2,000 MB")


def objects(bench):
    detector = houghkit.train(generate("swarm", 4, count=(300, 300), size=(640, 480)), "fast")
    scenes = (generate("swarm", 1, 1, count=(count, count))[0].image() for count in (110, 1100))
    few, many = (best_seconds(detector.detect, scene, jobs=1) for scene in scenes)
    bench.row("Detect, 110 → 1,100 objects", f"{many / few:.1f} × the time ({many:.2f} s)", "10 ×")


def images(bench):
    folder = bench.scratch / "tenfold"
    folder.mkdir()
    rows = ["image,label,xmin,ymin,xmax,ymax"]
    for sample in bench.training_set("bccd"):
        for copy in range(10):
            name = shutil.copyfile(sample.path, folder / f"{copy}-{sample.path.name}").name
            for label, box in zip(sample.boxes.labels, sample.boxes.xyxy.tolist(), strict=True):
                rows.append(",".join(map(str, [name, label, *box])))
    (folder / "labels.csv").write_text("\n".join(rows))
    tenfold = command("train", folder / "labels.csv", "-o", folder / "model.hough", "--jobs", 1)
    _compare(
        bench,
        "Train, BCCD → ten copies",
        bench.trained("bccd", "default")[1],
        tenfold,
        "10 ×, 2,000 MB",
    )
