import csv
from collections import Counter

import pytest

from houghkit.cli import run
from houghkit.pipeline import search, training
from houghkit.pipeline.stages.grouping import HypothesisSource
from houghkit.testing.scenes import generate, write_dataset

BASE = """
[config]
potentials = []
refiners = []
evaluators = ["voc12"]
latent = "marginal"
features = "channels"
codebook = { name = "hough-forest", trees = 2 }
patches = { positives = 1500, negatives = 1500, stride = 4, hard_rounds = 0 }
pyramid = { levels_per_octave = 2 }
augment = { copies = 0, min_objects = 0 }
hypotheses = { count = 20, rescalings = 0 }
"""


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    write_dataset(generate("demo", 4, seed=0), folder, "train")
    write_dataset(generate("demo", 6, seed=1), folder, "test")
    return folder


class Study:
    """A study file in a folder, run as its users run it."""

    def __init__(self, folder, data):
        self.path, self.out, self.data = folder / "study.toml", folder / "out", data

    def write(self, tables="", top=""):
        entries = "".join(
            f"{split} = {{ path = '{self.data}', split = '{split}' }}\n"
            for split in ("train", "test")
        )
        self.path.write_text(f"preset = 'fast'\nresamples = 50\n{top}\n{entries}{BASE}{tables}")
        return self

    def run(self, *options):
        return run(["ablate", str(self.path), "-o", str(self.out), "--jobs", "1", *options])

    def rows(self, name="results.csv"):
        with (self.out / name).open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    def figures(self, name="results.csv"):
        """The rows without their times."""
        return [{k: v for k, v in row.items() if "seconds" not in k} for row in self.rows(name)]


@pytest.fixture
def study(tmp_path, scenes):
    return Study(tmp_path, scenes)


@pytest.fixture
def calls(monkeypatch):
    """Counts the calls of the costly steps."""
    counts = Counter()

    def count(owner, name):
        original = getattr(owner, name)

        def counted(*arguments):
            counts[name] += 1
            return original(*arguments)

        monkeypatch.setattr(owner, name, counted)

    for stage in ("fit_codebooks", "fit_potentials", "fit_latent", "fit_scoring"):
        count(training, stage)
    count(HypothesisSource, "_collect_all")
    count(search, "match_grid")
    return counts


@pytest.fixture
def without_pictures(monkeypatch):
    """Drawing takes most of a small study's time."""
    monkeypatch.setattr("houghkit.studies.ablation.write_report", lambda *_: None)
    monkeypatch.setattr("houghkit.studies.running.Runner.portray", lambda _: {})
