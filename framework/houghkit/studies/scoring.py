"""A run's figures, on the test images and on bootstrap draws of them."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from houghkit.components import Context, Curve, Evaluator
from houghkit.components.base import blame
from houghkit.components.structuring import structure, unstructure
from houghkit.data import Dataset
from houghkit.data.arrays import Floats, Ints
from houghkit.pipeline.config import Config
from houghkit.pipeline.evaluation import evaluate
from houghkit.studies.cache import Entry
from houghkit.studies.fingerprints import KnownData, code_version, digest
from houghkit.studies.runs import Failure, Run
from houghkit.studies.study_file import as_text
from houghkit.studies.tasks import Bench, kept_detections

#: A curve is kept at about so many levels of recall.
CURVE_POINTS = 200


@attrs.frozen(eq=False)
class Scores:
    """One run's figures, by names such as "voc07 ap". The first is the study's headline.

    Attributes:
        classes: the figures of each class.
        draws: (draws, 1 + test classes) the headline over all classes and for each; NaN where a
            draw has no object of a class.
    """

    figures: Mapping[str, float]
    classes: Mapping[str, Mapping[str, float]]
    curves: Mapping[str, Curve]
    draws: Floats

    @classmethod
    def of(cls, entry: Entry) -> "Scores":
        curves = {name: Curve(*np.array(c)) for name, c in entry["curves"].items()}
        return cls(entry["figures"], entry["classes"], curves, entry["draws"])


@attrs.frozen(eq=False)
class Scorer:
    """Scores every run by the `headline` evaluator, on the same draws, and by its own."""

    test: KnownData
    headline: Evaluator
    resamples: int

    def evaluators(self, run: Run) -> dict[str, Evaluator]:
        return {_label(judge): judge for judge in (self.headline, *run.config.evaluators)}

    def key(self, run: Run) -> str:
        judges = list(self.evaluators(run).values())
        about = unstructure(judges), code_version(judges), self.resamples
        return f"scores-{digest(run.model, self.test.key, about)}"

    def score(self, bench: Bench, run: Run, key: str) -> list[Failure]:
        try:
            entry = self._entry(bench, run)
        except Exception as error:
            return [Failure.of(key, error)]
        bench.cache.put(key, entry)
        return []

    def _entry(self, bench: Bench, run: Run) -> Entry:
        data, found = self.test.data, kept_detections(bench.cache, run, self.test)
        verdicts = {
            label: evaluate(found, data, judge, classes=data.classes)
            for label, judge in self.evaluators(run).items()
        }
        figures: dict[str, float] = {}
        classes: dict[str, dict[str, float]] = {name: {} for name in data.classes}
        for label, verdict in verdicts.items():
            figures |= _named(label, verdict.figures)
            for name in classes:
                classes[name] |= _named(label, verdict.classes.get(name, {}))
        first = next(iter(verdicts.values()))
        headline = next(iter(first.figures))
        with blame(self.headline):
            drawn = self.headline.resample(found, data, bootstrap_draws(data, self.resamples))
        rows = [[v.figures, *(v.classes.get(name, {}) for name in classes)] for v in drawn]
        draws = np.array([[cell.get(headline, np.nan) for cell in row] for row in rows])
        return {
            "figures": figures,
            "classes": classes,
            "curves": {name: _thinned(curve) for name, curve in first.curves.items()},
            "draws": draws.reshape(-1, 1 + len(classes)),
        }


def headline_evaluator(config: Config) -> Evaluator:
    return structure(next(iter(config.evaluators), "voc12"), Evaluator)  # type: ignore[type-abstract]


def bootstrap_draws(data: Dataset, count: int) -> Ints:
    """How often each image occurs in each draw, leaving out draws with nothing to find."""
    draws = Context().rng("bootstrap").multinomial(len(data), [1 / len(data)] * len(data), count)
    scored = [np.isin(s.boxes.labels[~s.boxes.ignore], data.classes).any() for s in data]
    usable: Ints = draws[draws @ scored > 0]
    return usable


def _label(evaluator: Evaluator) -> str:
    """Its name, with the fields that differ from their defaults."""
    fields = attrs.fields_dict(type(evaluator))
    values = unstructure(evaluator).items()
    return as_text({k: v for k, v in values if k not in fields or v != fields[k].default})


def _named(label: str, figures: Mapping[str, float]) -> dict[str, float]:
    return {f"{label} {name}": float(value) for name, value in figures.items()}


def _thinned(curve: Curve) -> Sequence[Sequence[float]]:
    """The points on both sides of each step to another level of recall."""
    steps = np.diff(np.ceil(curve.recall * CURVE_POINTS), prepend=-1, append=-1) != 0
    points: list[list[float]] = np.array(attrs.astuple(curve))[:, steps[:-1] | steps[1:]].tolist()
    return points
