import numpy as np
import pytest
from PIL import Image

from houghkit import Detections
from houghkit.report.drawing import class_colour, displayable, draw

FOUND = Detections([[20, 30, 60, 70]], [0.9], ["cat"])
RAMP = np.tile(np.linspace(0, 1, 100), (80, 1))


def test_a_box_lies_on_its_outermost_pixels_with_its_label_above():
    image = np.full((80, 100, 3), 7, np.uint8)
    drawn = np.asarray(draw(image, FOUND))
    coloured = (drawn == class_colour("cat")).all(axis=2)
    assert np.flatnonzero(coloured[50]).tolist() == [20, 21, 58, 59]
    assert coloured[69, 40]
    assert not coloured[70:].any()
    assert 0.4 < coloured[18:30, 20:55].mean() < 0.95
    assert (image == 7).all()


def test_a_label_stays_inside_the_picture():
    drawn = np.asarray(draw(RAMP * 0, Detections([[95, -20, 120, 40]], [0.9], ["cat"])))
    assert drawn[:12, 65:90].any(axis=2).mean() > 0.5


@pytest.mark.parametrize(
    "image",
    [
        np.rint(RAMP * 255).astype(np.uint8),
        (RAMP * 4095).astype(np.uint16),
        (RAMP * 60000 - 30000).astype(np.int16),
        Image.fromarray((RAMP * 65535).astype(np.uint16)),
        *(np.dstack([RAMP] * bands) for bands in (1, 2, 3, 4, 7)),
    ],
)
def test_any_depth_and_band_count_shows_the_same_ramp(image):
    assert np.abs(np.asarray(displayable(image)) - 255 * RAMP[..., None]).max() <= 1


def test_missing_values_and_a_hot_pixel_leave_the_rest_visible():
    image = RAMP.copy()
    image[0, :3] = np.nan, np.inf, 1e9
    assert displayable(image).getpixel((50, 40)) == (129, 129, 129)


def test_a_file_with_no_detections_is_shown_unchanged(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(9, 7, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert np.array_equal(draw(tmp_path / "a.png", FOUND[:0]), pixels)


def test_odd_boxes_and_labels_are_drawn_on_the_smallest_image():
    found = Detections([[0, 0, 0, 0], [5, 5, 2, 2]], [1, 0], ["two\nlines", "猫"])
    assert draw(np.zeros((1, 1), bool), found).size == (1, 1)


def test_labels_leave_most_of_a_full_picture_visible():
    corners = 20 * np.array(list(np.ndindex(20, 20)))
    found = Detections(np.hstack([corners, corners + 8]), np.ones(400), ["cell"] * 400)
    assert (np.asarray(draw(np.full((400, 400), 9, np.uint8), found)) == 9).mean() > 0.65


def test_the_classes_of_one_detector_get_distinct_colours():
    classes = list("abcde")
    colours = np.array([class_colour(name, classes) for name in classes])
    gaps = np.abs(colours[:, None] - colours).sum(axis=2)
    assert gaps[~np.eye(5, dtype=bool)].min() > 100
