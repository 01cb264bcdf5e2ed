import attrs
import numpy as np
import pytest

import houghkit
from houghkit.components import BACKGROUND, Grouping
from houghkit.data import Dataset
from houghkit.errors import DataError
from houghkit.pipeline.stages.examples import mirror_view
from houghkit_plugins.codebooks.forest import HoughForest
from houghkit_plugins.features.channels import Channels
from houghkit_plugins.latent.marginal import Marginal
from houghkit_plugins.potentials.sparsity import L1Sparsity
from tests.support import (
    TINY_KMEANS,
    MemoryStore,
    assert_same_detections,
    plug,
    tiny_config,
    tiny_scenes,
    train_tiny,
    with_pixels,
)

POTENTIALS = [[], ["l1-sparsity"], ["entropy"], ["l1-sparsity", "entropy"]]
LEARNERS = {
    "marginal": {},
    "aspect-ratio": {},
    "similarity": {},
    "views": {},
    "isa": {"particles": 8, "epochs": 2, "steps": 3},
    "gradient": {"steps": 3, "restarts": 1},
}
STORE = MemoryStore()


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("potentials", POTENTIALS, ids="+".join)
@pytest.mark.parametrize("codebook", [{}, TINY_KMEANS], ids=["forest", "kmeans"])
def test_every_combination_trains_saves_loads_and_detects(codebook, potentials, learner, tmp_path):
    latent = {"name": learner, **LEARNERS[learner]}
    config = tiny_config({"codebook": codebook, "potentials": potentials, "latent": latent})
    trained = STORE.train(tiny_scenes(), config)
    trained.save(tmp_path / "model.hough")
    loaded, image = houghkit.load(tmp_path / "model.hough"), tiny_scenes()[0].image()
    assert_same_detections(loaded.detect(image, 0, 1), trained.detect(image, 0, 1))
    assert houghkit.evaluate(loaded, tiny_scenes()[:2]).mean_ap > 0.4


def test_each_class_may_have_its_own_codebook():
    detector = train_tiny({"shared_codebook": False, "potentials": ["l1-sparsity"]})
    assert [head.labels for head in detector.model.heads] == [(0,), (1,), (2,)]
    assert len({head.digest for head in detector.model.heads}) == 3
    assert houghkit.evaluate(detector, tiny_scenes(4, seed=1)).mean_ap > 0.7


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image.astype(np.uint16) * 3 + 2000,
        lambda image: image / np.float32(5000) - 0.02,
        lambda image: np.dstack([np.full_like(image[..., :2], 9), image]),
    ],
    ids=["16-bit", "float", "5-band"],
)
def test_other_pixels_train_and_detect(change, tmp_path):
    train_tiny(data=with_pixels(tiny_scenes(), change)).save(tmp_path / "model.hough")
    unseen = with_pixels(tiny_scenes(4, seed=1), change)
    assert houghkit.evaluate(houghkit.load(tmp_path / "model.hough"), unseen).mean_ap > 0.7


def spy(monkeypatch, component, method):
    """The list that gathers the first argument of each call."""
    seen, original = [], getattr(component, method)

    def recording(self, first, *others):
        seen.append(first)
        return original(self, first, *others)

    monkeypatch.setattr(component, method, recording)
    return seen


@pytest.fixture
def drawn(monkeypatch):
    """Trains on the pixels themselves, and returns the model and every patch's label and pixels."""

    class Pixels(Channels):
        name, margin = "pixels", 0

        def compute(self, image):
            return image

    plug(monkeypatch, Pixels)
    fits = spy(monkeypatch, HoughForest, "fit")

    def train(data, **changes):
        model = train_tiny({"features": "pixels", **changes}, data).model
        windows = np.concatenate([draw.windows()[:, 0] for draw in fits[0]])
        return model, np.concatenate([draw.labels for draw in fits[0]]), windows

    return train


@pytest.mark.parametrize("background", ["outside-boxes", "empty-images"])
@pytest.mark.parametrize("crowd", [False, True])
def test_ignored_boxes_are_neither_objects_nor_background(drawn, crowd, background):
    """The object is grey, and the ignored box white. A crowd may be of any size."""
    image, side = np.zeros((100, 140), np.uint8), 70 if crowd else 24
    image[10:34, 10:34], image[20 : 20 + side, 60 : 60 + side] = 100, 255
    boxes = [[10, 10, 34, 34], [60, 20, 60 + side, 20 + side]]
    (sample,) = data = Dataset.from_arrays([image], [boxes], ignore=[[False, True]])
    sample = attrs.evolve(sample, boxes=attrs.evolve(sample.boxes, crowd=[False, crowd]))
    data = attrs.evolve(data, samples=(sample,) * 3)
    changes = {"patches.background": background, "pyramid": {"top": 1.3, "levels": 3}}
    model, labels, windows = drawn(data, **changes)
    assert model.classes[0].instances.objects.tolist() == [0] * 6
    centres = windows[:, 3:5, 3:5].mean(axis=(1, 2))
    assert centres[labels == 0].max() == 100
    assert (windows[labels == BACKGROUND] == 255).any()  # the box's surroundings were drawn from
    assert centres[labels == BACKGROUND].max() < 140


def test_crops_set_the_range_and_no_patch_crosses_their_border(drawn):
    """On a ramp, a patch that reached past the border would have a flat part."""
    ramp = np.add.outer(np.arange(24), np.arange(24)).astype(np.uint8) * 5
    boxes = [[[0, 0, 24, 24]]] * 3 + [[]] * 3
    model, labels, windows = drawn(Dataset.from_arrays([ramp] * 6, boxes))
    assert model.from_crops
    np.testing.assert_allclose(1 / np.array(model.scales)[[0, -1]], [0.5, 3], rtol=0.1)
    assert (labels == 0).any()
    assert (labels == BACKGROUND).any()
    for axis in (1, 2):
        assert np.diff(windows, axis=axis).all()


@pytest.mark.parametrize(
    "pair",
    ["Left Right", "left right", "LEFT RIGHT", "SideFaceLeft SideFaceRight", "left_up right_up"],
)
def test_view_labels_mirror(pair):
    views = pair.split()
    assert [mirror_view(view) for view in views] == views[::-1]


@pytest.mark.parametrize("view", ["", "Frontal", "upright", "Upright", "UPRIGHT", "BRIGHT"])
def test_other_view_labels_stay(view):
    assert mirror_view(view) == view


def test_a_mirror_image_is_an_instance_with_the_mirrored_view(detector):
    for learned in detector.model.classes:
        table = learned.instances
        assert table.mirrored.mean() == 0.5
        for image, place, view, mirrored in zip(
            table.images, table.objects, table.views, table.mirrored, strict=True
        ):
            labelled = tiny_scenes()[image].boxes.views[place]
            assert view == (mirror_view(labelled) if mirrored else labelled)
    assert {"Left", "Right"} <= set(detector.model.classes[0].instances.views)


def test_hypotheses_get_no_votes_from_their_own_image_or_its_mirror(monkeypatch):
    collected = []

    def fit(self, instances, context):
        collected.append(instances.hypotheses())
        return Grouping(np.ones((1, len(instances))))

    monkeypatch.setattr(Marginal, "fit", fit)
    data = tiny_scenes().select_classes("car")
    table = train_tiny({"hypotheses.images": 1}, data).model.classes[0].instances
    (hypotheses,) = collected
    assert 0 < hypotheses.positive.mean() < 1
    own = table.images == table.images[table.examples == 0][0]
    assert table.mirrored[own].any()
    np.testing.assert_array_equal(hypotheses.votes.sum(axis=0) == 0, own)

    train_tiny(data=data, validation=data)
    assert collected[1].votes.sum(axis=0).all()

    train_tiny({"hypotheses": {"images": 1, "self_votes": True}}, data)
    assert collected[2].votes.sum(axis=0)[own].all()


def test_only_the_highest_negatives_are_kept(monkeypatch):
    collected = []

    def fit(self, instances, context):
        hypotheses = instances.hypotheses()
        collected.append((hypotheses.votes.sum(axis=1), hypotheses.positive))
        return Grouping(np.ones((1, len(instances))))

    monkeypatch.setattr(Marginal, "fit", fit)
    for most in (10**6, 7):
        train_tiny({"hypotheses.max_negatives": most}, tiny_scenes().select_classes("car"))
    (scores, positive), (kept_scores, kept_positive) = collected
    assert (~positive).sum() > 21
    highest = positive | (scores >= np.sort(scores[~positive])[-7])
    np.testing.assert_array_equal(kept_scores, scores[highest])
    np.testing.assert_array_equal(kept_positive, positive[highest])


def test_the_sparsity_gates_reject_no_voter_on_a_training_object(monkeypatch):
    """The boxes have the class's size, so they are learned on the one level that is searched."""
    images = [sample.image() for sample in tiny_scenes()]
    centres = [(s.boxes.xyxy[:, :2] + s.boxes.xyxy[:, 2:]) // 4 * 2 for s in tiny_scenes()]
    data = Dataset.from_arrays(images, [np.hstack([c - 12, c + 12]).clip(0) for c in centres])
    potential = L1Sparsity(window=21)
    changes = {"pyramid": {"top": 1, "levels": 1}, "potentials": [potential]}
    detector = train_tiny(changes, data)
    ((gate,),) = (head.gates for head in detector.model.heads)
    levels, rejected = spy(monkeypatch, L1Sparsity, "statistic"), 0
    for sample in data:
        detector.detect(sample.image(), jobs=1)
        level = levels[-1]
        fails = potential.statistic(level) > gate.high[level.entries, 0]
        fails &= level.voting[level.entries]
        rejected += fails.sum()
        for x1, y1, x2, y2 in (sample.boxes.xyxy // level.step).astype(int):
            assert (x2 - x1, y2 - y1) != (12, 12) or not fails[:, y1:y2, x1:x2].any()
    assert rejected > 0


def test_thresholds_from_cropped_objects_are_tighter():
    def thresholds(cropped):
        potential = L1Sparsity(window=41, cropped=cropped)
        return train_tiny({"potentials": [potential]}).model.heads[0].gates[0].high

    whole, cut = thresholds(False), thresholds(True)
    assert (cut <= whole).all()
    assert (cut < whole).any()


def test_data_without_objects_is_refused(image):
    with pytest.raises(DataError, match="object"):
        train_tiny(data=Dataset.from_arrays([image], [[[5, 5, 30, 30]]], ignore=[[True]]))


def test_one_image_among_tiny_and_blank_ones_trains():
    sample = tiny_scenes()[0]
    images = [sample.image(), np.zeros((1, 1, 3), np.uint8), np.zeros((50, 3), np.uint8)]
    data = Dataset.from_arrays(images, [sample.boxes.xyxy, [], []])
    assert houghkit.evaluate(train_tiny(data=data), data).mean_ap > 0.9
