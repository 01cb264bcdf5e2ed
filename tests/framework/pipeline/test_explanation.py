from types import SimpleNamespace

import attrs
import numpy as np
import pytest

import houghkit
from houghkit.components import Context
from houghkit.pipeline import tiles
from houghkit.pipeline.explanation import explain_image
from houghkit.pipeline.vote_maps import SIDE
from tests.support import assert_same_detections, tiny_scenes, train_tiny


def explained(detector, image, min_score=0, scale=1.0):
    why = explain_image(detector, image, min_score, Context(jobs=1), scale)
    assert_same_detections(why.detections, detector.detect(image, min_score, 1, scale=scale))
    return why, [why.trace(index) for index in range(len(why.detections))]


def altered(detector, **fields):
    return houghkit.Detector(attrs.evolve(detector.model, **fields))


def best_of_each_class(traces):
    return {trace.label: trace for trace in sorted(traces, key=lambda trace: trace.votes)}.values()


@pytest.fixture(scope="module")
def gated():
    latent = {"name": "aspect-ratio", "groups": 2}
    return train_tiny({"potentials": ["l1-sparsity", "entropy"], "latent": latent})


@pytest.mark.parametrize("scale", [1, 1.3])
def test_the_gates_only_take_votes_away(gated, image, scale):
    why, traces = explained(gated, image, scale=scale)
    assert [trace.group for trace in traces] == why.detections.groups.tolist()
    for trace in traces:
        assert trace.gated[0] >= trace.gated[1] >= trace.gated[2] >= trace.votes
    for best in best_of_each_class(traces):
        assert best.gated[0] > best.gated[2] == best.votes


def test_the_votes_without_gates_are_those_of_a_model_that_has_none(gated, image):
    def with_outside(factor):
        heads = [
            attrs.evolve(h, gates=tuple(attrs.evolve(g, outside=factor) for g in h.gates))
            for h in gated.model.heads
        ]
        return best_of_each_class(explained(altered(gated, heads=tuple(heads)), image)[1])

    ungated = {trace.label: trace.votes for trace in with_outside(1.0)}
    for trace in with_outside(0.99):
        assert trace.gated[0] == pytest.approx(ungated[trace.label])
        assert trace.votes < trace.gated[0]


def test_a_training_object_votes_most_for_itself(detector):
    sample = tiny_scenes()[2]
    why, traces = explained(detector, sample.image(), None)
    assert len(traces) == len(sample.boxes)
    for xyxy, trace in zip(why.detections.xyxy, traces, strict=True):
        place = np.abs(sample.boxes.xyxy - xyxy).sum(axis=1).argmin()
        assert next(iter(trace.examples)) == (2, sample.path.name, place, False)
        assert sum(trace.examples.values()) == pytest.approx(1)


@pytest.mark.parametrize("support", [0, 1e9], ids=["with support", "without"])
def test_rows_are_followed_through_refiners_that_shuffle_them(detector, image, support):
    def swap(found, scene):
        """Drops one, and gives the others each other's boxes and scores in another order."""
        kept = found[:0:-1]
        return attrs.evolve(kept, xyxy=found.xyxy[1:], scores=found.scores[1:])

    def copy(found, scene):
        other = attrs.evolve(found, labels=(found.labels + 1) % 3, scores=found.scores - 1)
        return type(found).join([other, found])

    def restore(found, scene):
        return attrs.evolve(found, scores=np.log(found.votes) + found.labels)

    steps = swap, copy, restore
    config = attrs.evolve(
        detector.config, voting=attrs.evolve(detector.config.voting, support=support)
    )
    object.__setattr__(config, "refiners", [SimpleNamespace(name=s.__name__) for s in steps])
    refiners = tuple(SimpleNamespace(refine=step) for step in steps)
    why, traces = explained(altered(detector, config=config, refiners=refiners), image)
    assert len({(trace.votes, trace.steps[-1].label) for trace in traces}) == len(traces) == 34
    for found, trace in zip(why.detections, traces, strict=True):
        voted, swapped, copied, restored = trace.steps
        assert [step.name for step in trace.steps] == ["voting", "swap", "copy", "restore"]
        assert restored.label == copied.label == found.label
        assert swapped.label == voted.label == trace.label
        assert restored.score == pytest.approx(voted.score + detector.classes.index(found.label))
        assert copied.score == swapped.score - (found.label != trace.label)


@pytest.mark.parametrize("tiled", [False, True])
def test_the_maps_peak_on_the_detections(detector, monkeypatch, tiled):
    image = np.hstack([sample.image() for sample in tiny_scenes(4, seed=1)])
    if tiled:
        monkeypatch.setattr(tiles, "LEVEL_BYTES", 500_000)
        model = detector.model
        assert len(tiles.plan_tiles(model, model.scales, *image.shape[1::-1])) > 2
    why, traces = explained(detector, image, None)
    for found, trace in zip(why.detections, traces, strict=True):
        voted = np.reshape(trace.steps[0].xyxy, (2, 2))
        np.testing.assert_allclose(voted.clip(0, image.shape[1::-1]).ravel(), found.xyxy)
        x, y = (voted.mean(axis=0) * SIDE / image.shape[1]).astype(int)
        assert why.vote_maps[found.label][y, x] == pytest.approx(trace.gated[-1], rel=0.15)
    for votes in why.vote_maps.values():
        assert np.median(votes) < votes.max() / 4
