from pathlib import Path
from types import SimpleNamespace

import attrs
import numpy as np
import pytest

from houghkit import Boxes, Dataset, Detections, Sample, evaluate
from houghkit.components import Context, Evaluator
from houghkit.data import Problem
from houghkit.errors import ConfigError, DataError, PluginError
from houghkit.pipeline.evaluation import detect_all, evaluate_each
from houghkit_plugins.evaluators.uiuc import Uiuc


def box(x):
    return [x, 0, x + 10, 10]


def sample(x):
    boxes = Boxes([box(x), box(90)], ["cat", "dog"])
    return Sample(Path(f"{x}.png"), boxes, (100, 10), pixels=np.full((10, 100), x))


DATA = Dataset(tuple(sample(x) for x in (0, 20, 40)), ("cat", "dog"))


def detector(*classes):
    """Reads the cat's place off the pixels, with a score below its own threshold."""

    def detect(image, min_score, jobs, scale):
        found = Detections([box(image[0, 0])], [0.1], ["cat"])
        return found[found.scores >= (0.5 if min_score is None else min_score)]

    config = SimpleNamespace(evaluators=(Uiuc(),))
    model = SimpleNamespace(scales=(1.0,))
    return SimpleNamespace(classes=classes, config=config, model=model, detect=detect)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_detector_is_scored_on_shared_classes_by_its_own_evaluator(jobs):
    result = evaluate(detector("cat", "owl"), DATA, jobs=jobs)
    assert result.classes == {"cat": {"recall at equal error": 1, "ap": 1}}


def test_plain_detections_are_scored_on_every_class_unless_told():
    found = detect_all(detector("cat"), DATA, Context())
    assert evaluate(found, DATA).figures == {"ap": 0.5}
    assert evaluate(found, DATA, classes=["cat"]).figures == {"ap": 1}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (detector("Cat"), r"\['Cat'\].*\['cat', 'dog'\]"),
        ([Detections([box(0)], [1], ["Cat"])] * 3, r"\['Cat'\].*\['cat', 'dog'\]"),
        ([Detections([], [], [])], "for 1 images, but 3"),
        ([Detections([box(0)], [np.nan], ["cat"])] * 3, "0.png .* not finite"),
        ("cats.hough", "a detector or a list"),
        (Path("cats.hough"), "a detector or a list"),
    ],
)
def test_what_cannot_be_scored_is_refused(source, message):
    with pytest.raises(DataError, match=message):
        evaluate(source, DATA)


def test_a_misspelt_evaluator_gets_a_suggestion():
    with pytest.raises(ConfigError, match="did you mean 'coco'"):
        evaluate(detector("cat"), DATA, "COCO")


@pytest.mark.parametrize("body", [lambda: 1 / 0, lambda: {"ap": 1}])
def test_a_faulty_evaluator_is_named(body):
    @attrs.frozen
    class Faulty(Evaluator):
        name = "faulty"

        def evaluate(self, found, data):
            return body()

    with pytest.raises(PluginError, match="evaluator 'faulty'"):
        evaluate(detector("cat"), DATA, Faulty())


def test_partly_loaded_data_is_refused():
    partial = attrs.evolve(DATA, problems=(Problem(Path("7.xml"), "", "cut short", "error"),))
    with pytest.raises(DataError, match=r"7\.xml: cut short"):
        evaluate(detector("cat"), partial)


def test_several_evaluators_share_one_search():
    own, searches = detector("cat"), []
    detect = own.detect
    own.detect = lambda *args, **keywords: searches.append(1) or detect(*args, **keywords)
    chosen = ["voc12", "voc07", "voc12", {"name": "voc12", "overlap": 0.75}]
    assert list(evaluate_each(own, DATA, chosen)) == ["voc12", "voc07", "voc12 (2)"]
    assert len(searches) == len(DATA)
