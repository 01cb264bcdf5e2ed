"""Rules that several kinds share."""

import inspect
import json
import tempfile
from pathlib import Path
from typing import Any

import attrs

from houghkit.components import Component, Fitted, Learner
from houghkit.components.registry import KINDS
from houghkit.components.structuring import structure, unstructure
from houghkit.pipeline.detector import load
from houghkit.testing.conformance.subject import Subject, require, same, scenes


def config_round_trip(subject: Subject[Component]) -> None:
    """Decorate the class with @attrs.frozen, and give each field a type that TOML has: bool,
    int, float, str, a Literal or a tuple of these."""
    component, cls = subject.component, type(subject.component)
    for name, hint in inspect.get_annotations(cls).items():
        known = name in attrs.fields_dict(cls) or "ClassVar" in str(hint)
        require(known, f"'{name}' is annotated, but is no attrs field")
    require("name" not in attrs.fields_dict(cls), "'name' must be a ClassVar, not a field")
    values = json.loads(json.dumps(unstructure(component)))
    restored = structure(values, KINDS[component.kind])
    require(same(restored, component), f"{component!r} comes back from a config as {restored!r}")


def end_to_end(subject: Subject[Any]) -> None:
    """It must work in a small detector, trained on six generated scenes, and let some votes
    through. Mend any other failure first."""
    found = [subject.detector.detect(sample.image(), min_score=0) for sample in scenes()[:2]]
    require(any(map(len, found)), "the detector finds nothing in its own training images")


def saving_and_loading(subject: Subject[Any]) -> None:
    """Keep all that is learned in the init fields of the class named by `fitted`, as NumPy arrays
    or JSON values. Tuples come back as lists, and a dict's keys as text."""
    with tempfile.TemporaryDirectory(prefix="houghkit-") as folder:
        subject.detector.save(Path(folder) / "check.hough")
        loaded = load(Path(folder) / "check.hough")
    image = scenes()[0].image()
    before, after = subject.detector.detect(image, 0, jobs=1), loaded.detect(image, 0, jobs=2)
    require(same(before, after), "the loaded model, on two threads, gives other detections")


def require_declared(learner: Learner, fitted: Fitted) -> None:
    declared = getattr(learner, "fitted", None)
    require(type(fitted) is declared, f"set its class variable `fitted = {type(fitted).__name__}`")


IN_A_MODEL = (end_to_end, saving_and_loading)
