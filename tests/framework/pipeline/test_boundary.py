"""A plugin that breaks its contract is named in the error."""

import attrs
import numpy as np
import pytest

import houghkit
from houghkit.components import FittedRefiner, Refiner
from houghkit.errors import PluginError
from houghkit_plugins.codebooks.forest import Forest, HoughForest
from houghkit_plugins.features.channels import Channels
from houghkit_plugins.latent.marginal import Marginal
from houghkit_plugins.potentials.sparsity import L1Sparsity
from tests.support import plug, tiny_scenes, train_tiny


@attrs.frozen(eq=False)
class Unchanged(FittedRefiner):
    def refine(self, hypotheses, scene):
        return hypotheses


@attrs.frozen
class Idle(Refiner):
    name, fitted = "idle", Unchanged

    def observe(self, hypotheses, scene, truth, context):
        return len(hypotheses)

    def fit(self, observations, n_classes, context):
        return Unchanged()


def crash(_):
    raise KeyError("oops")


def nothing(_):
    return None


def short(values):
    return values[..., :-1]


def spoilt(value):
    def spoil(values):
        values = values.astype(type(value))
        values.flat[-1] = value
        return values

    return spoil


def field(name, fault):
    return lambda result: attrs.evolve(result, **{name: fault(getattr(result, name))})


def weighted(fault):
    return lambda matches: attrs.evolve(matches, weights=fault(np.ones(matches.entries.shape) / 2))


BROKEN = [crash, nothing]
NOT_FINITE = [spoilt(np.nan), spoilt(np.inf)]
NOT_SHARES = [short, spoilt(np.nan), spoilt(-0.5), spoilt(1.5)]
NOT_IDS = [nothing, short, np.ravel, spoilt(-1), spoilt(2**32), spoilt(np.nan)]

#: The component to name, the class and method that go wrong, and the ways in which they do.
FAULTS = [
    (Channels, Channels, "compute", [*BROKEN, *NOT_FINITE, lambda m: m[:-1], lambda m: m[..., 0]]),
    (HoughForest, HoughForest, "fit", BROKEN),
    (
        HoughForest,
        Forest,
        "assign",
        [*BROKEN, *(field("entries", f) for f in NOT_IDS), *map(weighted, NOT_SHARES)],
    ),
    (L1Sparsity, L1Sparsity, "statistic", [*BROKEN, *NOT_FINITE, short, lambda s: [[1], [1, 2]]]),
    (
        L1Sparsity,
        L1Sparsity,
        "fit",
        [
            *BROKEN,
            field("low", short),
            field("high", spoilt(np.nan)),
            field("outside", lambda _: -1),
            field("outside", nothing),
        ],
    ),
    (
        Marginal,
        Marginal,
        "fit",
        [
            *BROKEN,
            *(field("weights", f) for f in (*NOT_SHARES, np.ravel, lambda w: w.repeat(999, 0))),
            field("record", lambda _: {"unsavable": object()}),
        ],
    ),
    (Idle, Idle, "observe", [crash]),
    (Idle, Idle, "fit", BROKEN),
    (
        Idle,
        Unchanged,
        "refine",
        [
            *BROKEN,
            *(field(name, f) for name in ("scores", "xyxy") for f in (*NOT_FINITE, short)),
            field("labels", spoilt(3)),
            field("groups", spoilt(np.nan)),
            field("votes", nothing),
            field("support", lambda support: np.zeros(len(support))),
        ],
    ),
]


@pytest.mark.parametrize(
    ("component", "owner", "method", "fault"),
    [
        pytest.param(component, owner, method, fault, id=f"{owner.__name__}.{method}-{number}")
        for component, owner, method, faults in FAULTS
        for number, fault in enumerate(faults)
    ],
)
def test_the_faulty_component_is_named(monkeypatch, component, owner, method, fault):
    plug(monkeypatch, Idle)
    sound = getattr(owner, method)
    monkeypatch.setattr(owner, method, lambda *arguments: fault(sound(*arguments)))
    with pytest.raises(PluginError, match=f"^{component.kind} '{component.name}'"):
        train_tiny({"potentials": ["l1-sparsity"], "refiners": ["idle"]}, tiny_scenes()[:2], jobs=2)


def test_a_fault_in_detection_is_named_and_leaves_the_detector_usable(detector, image):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Forest, "assign", lambda self, patches: crash(patches))
        with pytest.raises(houghkit.HoughkitError, match="'hough-forest' failed: KeyError: 'oops'"):
            detector.detect(image, jobs=2)
    assert len(detector.detect(image, jobs=2)) > 0
