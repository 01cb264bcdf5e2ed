import pickle
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pytest
from PIL import Image

import houghkit
from houghkit.components import Context
from houghkit.data import box_iou
from houghkit.errors import ConfigError, DataError
from houghkit.pipeline import tiles
from houghkit.pipeline.pyramid import FeaturePyramid
from houghkit.pipeline.scene import ImageScene
from houghkit.pipeline.search import vote
from houghkit.testing.scenes import generate
from tests.support import TINY_KMEANS, assert_same_detections, tiny_scenes, train_tiny

EVERYTHING = {
    "potentials": ["l1-sparsity", "entropy"],
    "latent": {"name": "isa", "particles": 8, "epochs": 2, "steps": 3},
    "augment": {"rotation": 10, "copies": 1},
    "patches.hard_rounds": 1,
}


def test_the_detector_finds_unseen_objects(detector):
    assert detector.classes == ("car", "fish", "owl")
    assert houghkit.evaluate(detector, tiny_scenes(4, seed=1)).mean_ap > 0.7


@pytest.mark.parametrize("changes", [EVERYTHING, {"codebook": TINY_KMEANS}], ids=["all", "kmeans"])
def test_any_number_of_jobs_gives_the_same_model_and_detections(changes, image):
    first = train_tiny(changes, jobs=1)
    for jobs in (2, 5):
        other = train_tiny(changes, jobs=jobs)
        assert other.thresholds == first.thresholds
        assert_same_detections(other.detect(image, 0, jobs), first.detect(image, 0, 1))


def test_the_seed_decides_the_model(detector, image):
    found = detector.detect(image, 0)
    assert_same_detections(train_tiny(seed=0).detect(image, 0), found)
    assert not np.array_equal(train_tiny(seed=1).detect(image, 0).scores, found.scores)


def test_saved_and_pickled_copies_detect_the_same(detector, image, tmp_path):
    detector.save(tmp_path / "tiny.hough")
    for copy in (houghkit.load(tmp_path / "tiny.hough"), pickle.loads(pickle.dumps(detector))):
        assert (copy.config, copy.report) == (detector.config, detector.report)
        assert_same_detections(copy.detect(image, 0), detector.detect(image, 0))
        assert_same_detections(copy.detect(image), detector.detect(image))


def test_threads_may_share_a_detector(detector):
    images = [sample.image() for sample in tiny_scenes()] * 4
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda image: detector.detect(image, 0, jobs=2), images))
    for image, found in zip(images, together, strict=True):
        assert_same_detections(found, detector.detect(image, 0, jobs=1))


def test_files_and_views_of_arrays_give_the_same(detector, image, tmp_path):
    Image.fromarray(image).save(tmp_path / "scene.png")
    for source in (tmp_path / "scene.png", np.asfortranarray(image), image / 255):
        assert_same_detections(detector.detect(source, 0), detector.detect(image, 0))


def test_min_score_and_thresholds_cut_one_ranking(detector, image):
    everything = detector.detect(image, 0)
    assert (np.diff(everything.scores) <= 0).all()
    assert 0 < everything.scores.min() < everything.scores.max() <= 1
    assert_same_detections(detector.detect(image, everything.scores[2]), everything[:3])
    passes = [found.score >= detector.thresholds[found.label] for found in everything]
    assert_same_detections(detector.detect(image), everything[passes])


def test_scale_finds_enlarged_objects_in_their_own_pixels(detector, image):
    enlarged = image.repeat(2, axis=0).repeat(2, axis=1)
    found = detector.detect(enlarged, scale=0.5)
    np.testing.assert_allclose(found.xyxy[0], 2 * detector.detect(image).xyxy[0], atol=2)


@pytest.mark.parametrize("scale", [1, 0.5])
def test_a_size_bias_multiplies_each_levels_votes(detector, image, scale):
    def best_scores(bias):
        voting = attrs.evolve(detector.config.voting, size_bias=bias)
        model = attrs.evolve(detector.model, config=attrs.evolve(detector.config, voting=voting))
        scales = tuple(scale * level for level in model.scales)
        pyramid = FeaturePyramid(image, model.config)
        scene = ImageScene(model, pyramid, scales, range(len(scales)), Context(jobs=1))
        return np.array(
            [level.scores().max() for level in vote(scene, {0: model.vote_table(0)})[0]]
        )

    extent = detector.model.classes[0].extent
    sizes = 1 / np.array(detector.model.scales[extent.first : extent.last + 1])
    assert len(sizes) > 1
    np.testing.assert_allclose(best_scores(0.5) / best_scores(0), np.sqrt(sizes), rtol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (3, 5, 3), (1, 300, 3), (300, 1), (7, 40)])
@pytest.mark.parametrize("levels", [0, 12])
def test_images_smaller_than_a_patch(shape, levels):
    detector = train_tiny({"pyramid.levels": levels, "potentials": ["l1-sparsity", "entropy"]})
    found = detector.detect(np.random.default_rng(0).integers(0, 256, shape, np.uint8), 0)
    assert ((found.xyxy >= 0) & (found.xyxy <= [shape[1], shape[0]] * 2)).all()
    assert np.isfinite(found.scores).all()


@pytest.mark.parametrize("grey", [0, 128, 255])
def test_a_blank_image_has_no_objects(detector, grey):
    assert len(detector.detect(np.full((90, 120, 3), grey, np.uint8))) == 0


@pytest.mark.parametrize(
    "options", [{"scale": 0}, {"scale": np.nan}, {"min_score": 50}, {"min_score": np.nan}]
)
def test_a_wrong_option_is_named(detector, image, options):
    with pytest.raises(ConfigError, match=next(iter(options))):
        detector.detect(image, **options)


def test_an_image_with_other_channels_is_refused(detector):
    with pytest.raises(DataError, match="3-channel"):
        detector.detect(np.zeros((40, 40, 5), np.uint8))


@pytest.mark.parametrize("level_bytes", [1_500_000, 4_000_000])
def test_no_object_is_lost_or_doubled_at_a_seam(monkeypatch, level_bytes):
    def cells(n_images, seed, **changes):
        return generate("tiny", n_images, seed, scale=(1, 1.1), contrast=0.3, **changes)

    detector = train_tiny({"voting": {"stop": "floor", "max_overlap": 0.4}}, cells(4, 0))
    (scene,) = cells(1, 1, size=(520, 400), count=(120, 120))
    whole = detector.detect(scene.image())
    monkeypatch.setattr(tiles, "LEVEL_BYTES", level_bytes)
    assert len(tiles.plan_tiles(detector.model, detector.model.scales, *scene.size)) >= 6
    tiled = detector.detect(scene.image())
    for found in (whole, tiled):
        assert (box_iou(scene.boxes.xyxy, found.xyxy) > 0.5).sum(axis=1).tolist() == [1] * 120
        for (x1, y1, x2, y2), *_, support in found:
            assert x1 < np.average(support["x"], weights=support["weight"]) < x2
            assert y1 < np.average(support["y"], weights=support["weight"]) < y2
    assert len(tiled) == len(whole)
