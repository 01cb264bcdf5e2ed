import pytest

from houghkit.errors import DataError
from houghkit.pipeline.datasets import load_dataset
from tests.plugins.formats.labelled import (
    OBJECTS,
    objects_of,
    said,
    voc_file,
    voc_object,
    write,
    write_dataset,
    write_image,
)


def load_one(root, *objects, name="a.png", **options):
    write_image(root / "a.png")
    write(root / "a.xml", voc_file(name, *objects, **options))
    return load_dataset(root)


def test_decimals_and_counting_from_zero(tmp_path):
    data = load_one(tmp_path, voc_object("a", 10.5, "20,25", 60, 70), voc_object("b", 0, 0, 9, 9))
    assert objects_of(data) == {"a.png": [("a", 9.5, 19.25, 60, 70), ("b", 0, 0, 9, 9)]}
    assert not data.problems


def test_flags_and_parts(tmp_path):
    part = voc_object("head", 1, 1, 2, 2).replace("object", "part")
    extras = [f"{part}<pose>Unspecified</pose>", "<difficult>1</difficult><pose>Left</pose>", ""]
    boxes = load_one(tmp_path, *(voc_object("a", 1, 1, 9, 9, extra=e) for e in extras))[0].boxes
    assert boxes.xyxy.tolist() == [[0, 0, 9, 9]] * 3
    assert boxes.labels.tolist() == ["a"] * 3
    assert boxes.ignore.tolist() == [False, True, False]
    assert boxes.views.tolist() == ["", "Left", ""]


@pytest.mark.parametrize(("size", "warned"), [((0, 0), False), (("", "x"), False), ((9, 9), True)])
def test_the_image_gives_its_own_size(tmp_path, size, warned):
    data = load_one(tmp_path, voc_object("a", 1, 1, 150, 90), size=size)
    assert data[0].size == (200, 100)
    assert objects_of(data) == {"a.png": [("a", 0, 0, 150, 90)]}
    assert ("but the image is 200 × 100" in said(data, "warning")) == warned


@pytest.mark.parametrize("name", ["", "gone.png", "other.png", "C:\\x\\A.JPG"])
def test_a_stale_filename(tmp_path, name):
    write_image(tmp_path / "other.png")
    data = load_one(tmp_path, name=name)
    assert [sample.path.name for sample in data] == ["a.png"]
    assert "not assumed empty: other.png" in said(data, "warning")


def test_boxes_are_clipped_or_skipped_and_named(tmp_path):
    corners = [(50, 9, 20, 30), (151, 51, 250, 150), (21, 5, 20, 9), (300, 1, 400, 9)]
    data = load_one(tmp_path, *(voc_object("a", *box) for box in corners))
    assert objects_of(data) == {"a.png": [("a", 150, 50, 200, 100)]}
    faults = ["inverted", "clipped", "empty", "lies outside"]
    for number, (problem, fault) in enumerate(zip(data.problems, faults, strict=True), 1):
        assert (problem.file.name, problem.object) == ("a.xml", f"object {number}")
        assert fault in problem.message
        assert problem.severity == "warning"


def test_split_lists_are_found_from_above_and_below(tmp_path):
    write_dataset(tmp_path / "VOC2007", "voc")
    write(tmp_path / "VOC2007" / "ImageSets" / "Main" / "test.txt", "empty")
    for path in (tmp_path, tmp_path / "VOC2007" / "Annotations"):
        assert objects_of(load_dataset(path, "test")) == {"empty.png": []}


def test_split_lists(tmp_path):
    write_dataset(tmp_path, "voc")
    lists = tmp_path / "ImageSets" / "Main"
    write(lists / "train.txt", "\ufeffA\r\n\r\nimages\\b é.png \r\n")
    write(lists / "test.txt", "empty\nlost\n")
    write(lists / "cat_test.txt", "empty -1\n")
    with pytest.raises(DataError, match=r"--split: test, train$"):
        load_dataset(tmp_path)
    assert list(objects_of(load_dataset(tmp_path, "train"))) == ["a.png", "b é.png"]
    assert "test.txt, line 2" in said(load_dataset(tmp_path, "test"), "error")
    assert objects_of(load_dataset(tmp_path, "all")) == OBJECTS


def test_a_folder_per_split_never_borrows_the_others_image(tmp_path):
    for split in ("train", "valid"):
        for stem in "ab":
            write(tmp_path / "labels" / split / f"{stem}.xml", voc_file(f"{stem}.png"))
        write_image(tmp_path / "pictures" / split / "a.png")
    write_image(tmp_path / "pictures" / "train" / "b.png")
    data = load_dataset(tmp_path, "val")
    assert [sample.path for sample in data] == [tmp_path / "pictures" / "valid" / "a.png"]
    assert "no image 'b.png'" in said(data, "error")
