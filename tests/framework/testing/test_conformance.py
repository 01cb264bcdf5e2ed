import importlib.util
from string import Template

import attrs
import numpy as np
import pytest

from houghkit.components import Features
from houghkit.components.registry import registry
from houghkit.errors import PluginError
from houghkit.testing import check_component, checks_for, scaffold
from tests.plugins.formats.labelled import write_dataset

#: Fields that only set how long a component learns for.
BRIEF = {"steps": 4, "epochs": 2, "particles": 8, "trees": 2, "tests": 32, "entries": 32}
BUILT_IN = [claims["houghkit"] for claims in registry().claims.values() if "houghkit" in claims]


@pytest.mark.parametrize("cls", BUILT_IN, ids=lambda cls: f"{cls.kind}-{cls.name}")
def test_the_built_ins_keep_their_contracts(cls):
    if cls.name == "dinov2" and not importlib.util.find_spec("torch"):
        pytest.skip("needs the deep extra")
    check_component(cls(**{key: BRIEF[key] for key in BRIEF.keys() & attrs.fields_dict(cls)}))


@pytest.mark.parametrize("name", ["voc", "coco", "yolo", "csv", "labelme"])
def test_the_built_in_formats_read_an_example(name, tmp_path):
    write_dataset(tmp_path, name)
    checks = checks_for(registry().claims["format", name]["houghkit"], tmp_path)
    # These images are blank, so that there is nothing to train on.
    assert [check.failure() for check in checks if str(check) != "end to end"] == [None] * 5


def broken(kind, old, new):
    """The kind's template, with one fault."""
    source = (scaffold._TEMPLATES / f"{kind}.py.in").read_text()
    assert old in source
    namespace = {"__name__": "broken"}
    exec(Template(source.replace(old, new)).substitute(name="broken"), namespace)
    return namespace["houghkit_components"]()[0]


FAULTS = [
    ("features", ".mean(axis=(1, 3))", ".mean(axis=1)", "shapes and ranges", "must be of shape"),
    ("features", "return 1\n", "return 0\n", "margin", "more than 0 away"),
    ("features", "across, down]", "across, down / down.max()]", "empty input", "NaN"),
    ("features", "across, down]", "across, down * np.random.rand()]", "determinism", "different"),
    ("features", "side: int = bounded(2, 1, 32)", "side: int = 2.5", "config round trip", "whole"),
    ("codebook", "ferns << bits", "ferns", "shapes and ranges", "entry ids must be in 0..3"),
    ("codebook", "np.arange(ferns,", "np.zeros(ferns,", "shapes and ranges", "share entry ids"),
    ("codebook", 'context.rng("probes")', "np.random.default_rng()", "determinism", "context.rng"),
    ("codebook", "+ passed", "+ passed * passed.max()", "empty input", "zero-size"),
    ("codebook", "fitted: Class", "other: Class", "saving and loading", "fitted"),
    ("potential", "return self.radius", "return 0", "margin", "more than 0 pixels"),
    ("potential", ", self.outside)", ", -1)", "shapes and ranges", "outside factor"),
    (
        "potential",
        "Gate(least,",
        "Gate(np.full_like(least, 1e9), least, 0)#",
        "end to end",
        "nothing",
    ),
    ("latent", "members] = 1", "members] = -1", "shapes and ranges", "W must be in 0..1"),
    (
        "latent",
        'np.argsort(ratios, kind="stable")',
        "np.random.permutation(12)",
        "determinism",
        "W",
    ),
    (
        "refiner",
        "hypotheses.xyxy + moves",
        "hypotheses.xyxy[:, ::-1]",
        "shapes and ranges",
        "inver",
    ),
    (
        "refiner",
        "hypotheses.xyxy + moves",
        "hypotheses.xyxy.__iadd__(1)",
        "determinism",
        "in place",
    ),
    ("refiner", "np.unique(labels)", "range(labels.max())", "empty input", "zero-size"),
    ("evaluator", "sum(row[figure]", "100 * sum(row[figure]", "shapes and ranges", "outside 0..1"),
    ("evaluator", "max(initial=0)", "max()", "empty input", "zero-size"),
    ("format", 'f"*{self.suffix}"))\n', '"*"))\n', "other files", "it claims 'photos'"),
    ("format", "return builder.build()", "return []", "empty input", "not a Dataset"),
]


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(("kind", "old", "new", "rule", "message"), FAULTS)
def test_a_fault_fails_its_check(kind, old, new, rule, message):
    (check,) = [check for check in checks_for(broken(kind, old, new)) if str(check) == rule]
    with pytest.raises(PluginError, match=message) as failure:
        check()
    assert f"{kind} 'broken'" in str(failure.value)
    assert (kind, "broken") not in registry().claims


def test_check_component_lists_every_failure():
    with pytest.raises(PluginError, match=r"(?s)shapes and ranges: .*empty input: "):
        check_component(broken("evaluator", "sum(row[figure]", "9 + sum(row[figure]"))


def test_what_is_no_whole_component_is_refused():
    with pytest.raises(PluginError, match="must be a subclass"):
        checks_for(np.ndarray)
    with pytest.raises(PluginError, match="abstract method"):
        checks_for(type("Idle", (Features,), {"name": "idle"}))
