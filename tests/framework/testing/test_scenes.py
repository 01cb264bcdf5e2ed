import numpy as np
import pytest

from houghkit import load_dataset
from houghkit.data import box_iou
from houghkit.errors import ConfigError
from houghkit.testing.scenes import RECIPES, generate, puzzles, write_dataset


def sides(data):
    xyxy = np.concatenate([sample.boxes.xyxy for sample in data])
    return xyxy[:, 2:] - xyxy[:, :2]


def parts(figure):
    return {(colour, points.tobytes()) for colour, points in figure.shapes}


@pytest.mark.parametrize("name", sorted(set(RECIPES) - {"swarm"}))
def test_boxes_fit_what_was_painted(name):
    (sample,) = generate(name, 1, count=(1, 1), decoy=None, contrast=0)
    pixels = sample.image()
    ys, xs = np.nonzero((pixels != pixels[0, 0]).any(axis=2))
    painted = [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]
    assert sample.boxes.xyxy[0] == pytest.approx(painted, abs=2)
    assert sample.size == pixels.shape[1::-1]


def test_the_seed_decides_the_scene():
    first, again, other = (generate("demo", n, seed) for n, seed in [(1, 0), (2, 0), (1, 1)])
    assert np.array_equal(first.samples[0].image(), again.samples[0].image())
    assert not np.array_equal(first.samples[0].image(), other.samples[0].image())


def test_the_demo_shows_every_class_in_every_view():
    data = generate("demo", 30)
    seen = {pair for s in data for pair in zip(s.boxes.labels, s.boxes.views, strict=True)}
    assert seen == {(name, view) for name in data.classes for view in ("Left", "Right", "Frontal")}


def test_a_ghost_has_only_real_parts_but_is_no_one_view():
    rng = np.random.default_rng(0)
    views = {figure.view: figure for figure in (puzzles.totem(rng) for _ in range(20))}
    assert len(views) == 3
    assert len({tuple(figure.box) for figure in views.values()}) == 1
    for _ in range(10):
        ghost = parts(puzzles.ghost(rng))
        assert ghost <= set().union(*map(parts, views.values()))
        assert all(len(ghost & parts(view)) < len(ghost) / 2 for view in views.values())


def test_the_texture_holds_a_whole_object_among_many_more_parts():
    rng = np.random.default_rng(0)
    frame, lattice = parts(puzzles.frame(rng)), parts(puzzles.lattice(rng))
    assert frame < lattice
    assert len(lattice) > 5 * len(frame)


def test_the_hard_cases_are_as_hard_as_their_names():
    assert len(generate("swarm", 1).samples[0].boxes) > 1000
    assert sides(generate("tiny", 3)).min() == pytest.approx(10, abs=0.3)
    assert np.divide(*sides(generate("thin", 3)).T).min() > 15
    for name, spread in [("mixed", 5), ("rotated", 2)]:
        aspects = np.divide(*sides(generate(name, 10)).T)
        assert aspects.max() / aspects.min() > spread
    xyxy = generate("touching", 1).samples[0].boxes.xyxy
    neighbours = (box_iou(xyxy, xyxy) - np.eye(len(xyxy))).max(axis=1)
    assert 0.05 < np.median(neighbours) < neighbours.max() < 0.5


def test_magnification_enlarges_the_same_scene():
    (plain,), (large,) = generate("demo", 1), generate("demo", 1, magnification=2)
    assert large.boxes.xyxy == pytest.approx(2 * plain.boxes.xyxy)
    shrunk = large.image().reshape(300, 2, 400, 2, 3).mean(axis=(1, 3))
    assert np.abs(shrunk - plain.image()).mean() < 4


def test_partial_labels_leave_the_pixels_alone():
    (whole,), (partial,) = generate("touching", 1), generate("touching", 1, labelled=0.5)
    assert np.array_equal(whole.image(), partial.image())
    assert set() < set(map(tuple, partial.boxes.xyxy)) < set(map(tuple, whole.boxes.xyxy))


def test_an_unknown_recipe_gets_a_suggestion():
    with pytest.raises(ConfigError, match="did you mean 'ghosts'"):
        generate("ghost", 1)


def test_written_splits_load_back(tmp_path):
    splits = {"train": generate("demo", 2), "test": generate("demo", 1, seed=1)}
    for split, data in splits.items():
        write_dataset(data, tmp_path, split)
    for split, data in splits.items():
        for loaded, made in zip(load_dataset(tmp_path, split), data, strict=True):
            assert np.array_equal(loaded.image(), made.image())
            assert loaded.boxes.xyxy == pytest.approx(made.boxes.xyxy, abs=0.01)
            assert loaded.boxes.labels.tolist() == made.boxes.labels.tolist()
            assert loaded.boxes.views.tolist() == made.boxes.views.tolist()
