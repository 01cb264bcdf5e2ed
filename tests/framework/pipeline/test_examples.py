"""Changed copies, collages and hard negatives: what training makes of its images."""

import numpy as np
import pytest

import houghkit
from houghkit.data import Dataset
from houghkit.data.matching import best_matches
from houghkit.pipeline.stages import rounds
from houghkit.pipeline.stages.collages import searchable
from houghkit.pipeline.stages.heads import fit_heads
from houghkit.pipeline.stages.trials import Trials
from tests.framework.pipeline.small_default import crops, plan
from tests.support import tiny_scenes, train_tiny


def extent(mask):
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


@pytest.mark.parametrize("bands", [1, 3, 5])
def test_boxes_follow_mirrored_turned_and_stretched_pixels(bands, tmp_path):
    y, x = np.mgrid[:70, :110] + 0.5
    ellipse = np.hypot((x - 30) / 22, (y - 45) / 10) < 1
    image = np.dstack([200 * ellipse] * bands).astype(np.uint8)
    augment = {"rotation": 180, "scale": 1.5, "stretch": 2, "copies": 10, "min_objects": 0}
    course = plan(Dataset.from_arrays([image], [[8, 35, 52, 55]]), tmp_path, {"augment": augment})
    assert len(course.examples) == 12
    assert sum(example.mirrored for example in course.examples) == 6
    for example in course.examples:
        pixels = example.render(image)
        assert pixels.shape == (*example.size[::-1], bands)
        np.testing.assert_allclose(example.truth.xyxy[0], extent(pixels[..., -1] > 100), atol=1.3)


def test_mirroring_can_be_turned_off(tmp_path):
    changes = {"augment": {"mirror": False, "copies": 2}}
    examples = plan(tiny_scenes(), tmp_path, changes).examples
    assert len(examples) == 18
    assert not any(example.mirrored for example in examples)


def test_collages_show_their_own_folds_crops_under_their_boxes(tmp_path):
    """Crop i is of grey 100 + 10i, with a white middle half; the backgrounds are black."""
    images = [
        np.pad(np.full((10, 20), 255, "u1"), [(5,), (10,)], constant_values=100 + 10 * i)
        for i in range(12)
    ]
    data = Dataset.from_arrays(
        images + [np.zeros((50, 50), "u1")] * 4, [[0, 0, 40, 20]] * 12 + [[]] * 4
    )
    course = plan(data, tmp_path, {"augment.lighting": 1})
    collages, shown = searchable(course), []
    for example in collages.examples:
        pixels = example.render(collages.read(example.image))[..., 0]
        for x1, y1, x2, y2 in np.rint(example.truth.xyxy).astype(int):
            crop = pixels[y1:y2, x1:x2]
            middle = np.array(crop.shape[::-1] * 2) * [0.25, 0.25, 0.75, 0.75]
            np.testing.assert_allclose(extent(crop > 240), middle, atol=1.6)
            shown.append(source := (int(crop[1, 1]) - 95) // 10)
            assert source in collages.own_images(example.image)
            assert course.folds[source] == collages.folds[example.image]
    assert sorted(shown) == sorted(2 * list(range(12)))


def test_a_collage_gets_no_votes_from_the_crops_in_it(tmp_path):
    course = plan(crops(4, "object"), tmp_path)
    model, collages = fit_heads(course), searchable(course)
    trials = Trials(collages, model)
    searches = dict(trials.visit(range(4), lambda i, scene: trials.search(i, scene, {0: 20}), ""))
    assert len(searches) == 4
    for index, found in searches.items():
        voters = set(model.classes[0].instances.images[found.by_instance.rows["index"]])
        assert voters
        assert voters.isdisjoint(collages.own_images(collages.examples[index].image))


def test_hard_rounds_learn_from_boxes_that_are_on_no_object(monkeypatch):
    calls = []
    monkeypatch.setattr(
        rounds, "fit_heads", lambda *given: calls.append(given) or fit_heads(*given)
    )
    detector = train_tiny({"patches.hard_rounds": 2})
    _, (_, first), (course, second) = calls
    assert 0 < len(first) < len(second)
    for example, label, *box in second:
        truth = course.examples[int(example)].truth
        assert best_matches(np.array([box]), truth.xyxy[truth.labels == label])[1] < rounds.ASTRAY
    assert houghkit.evaluate(detector, tiny_scenes(4, seed=1)).mean_ap > 0.7


@pytest.mark.parametrize("bands", [1, 3, 5])
def test_twins_lie_under_their_boxes_and_are_no_instances(bands, tmp_path):
    image = np.zeros((120, 200, bands), np.uint8)
    image[54:66, 97:103] = 200
    data = Dataset.from_arrays([image] * 2, [[[88, 30, 112, 90], [112, 30, 136, 90]]] * 2)
    augment = {"crowding": 1, "lighting": 1, "rotation": 0, "copies": 3, "min_objects": 0}
    course = plan(data, tmp_path, {"augment": augment})
    for example in course.examples:
        # Each of the two has room on its outer side only.
        assert len(example.truth.labels) == (2 if example.is_original else 4)
        centres = (example.truth.xyxy[:, :2] + example.truth.xyxy[:, 2:]) / 2
        x, y = centres.astype(int).T
        marked = example.render(image)[y, x, -1] > 100
        assert marked.tolist() == [True, False, True, False][: len(marked)]
    assert set(fit_heads(course).classes[0].instances.objects) == {0, 1}


def test_only_copies_are_relit_and_brighter_stays_brighter(tmp_path):
    ramp = np.tile(np.arange(200, dtype=np.uint8)[:, None], (60, 1, 3))
    data = Dataset.from_arrays([ramp], [[80, 10, 120, 50]])
    augment = {"lighting": 2, "rotation": 0, "scale": 1, "stretch": 1, "min_objects": 6}
    original, *copies = plan(data, tmp_path, {"augment": augment}).examples
    np.testing.assert_array_equal(original.render(ramp), ramp)
    rows = [copy.render(ramp)[0, :: -1 if copy.mirrored else 1].astype(int) for copy in copies]
    assert len({row.tobytes() for row in rows}) == 5
    assert all((np.diff(row, axis=0) >= 0).all() and np.ptp(row) > 60 for row in rows)
