import pytest

from houghkit.errors import DataError
from houghkit.pipeline.datasets import load_dataset
from tests.plugins.formats.labelled import (
    OBJECTS,
    objects_of,
    said,
    write,
    write_dataset,
    write_image,
)


@pytest.fixture
def labels(tmp_path):
    return write_dataset(tmp_path, "yolo")


def test_polygons_and_values_a_little_outside(tmp_path, labels):
    write(labels, "0 0.1 0.1 0.3 0.2 0.2 0.6\n1.0\t0,95\t0,5\t0,2\t1,02\n0,0.5,0.5,0.5,0.5")
    expected = [("cat", 20, 10, 60, 60), ("dög", 170, 0, 200, 100), ("cat", 50, 25, 150, 75)]
    assert objects_of(load_dataset(tmp_path))["a.png"] == expected


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0 50 50 20 20", "fractions"),
        ("2 .5 .5 .1 .1", "no name"),
        ("0 .9 .5 .5 .1 .1", "5 values"),
    ],
)
def test_bad_rows(tmp_path, labels, row, cause):
    write(labels, f"\n{row}")
    errors = said(load_dataset(tmp_path), "error")
    assert "a.txt, line 2" in errors
    assert cause in errors


def test_a_missing_label_file_or_image_is_said(tmp_path, labels):
    labels.rename(labels.with_name("lost.txt"))
    data = load_dataset(tmp_path / "data.yaml")
    assert objects_of(data) == OBJECTS | {"a.png": []}
    assert "a.png" in said(data, "warning")
    assert "lost.txt" in said(data, "error")


@pytest.mark.parametrize("file", ["classes.txt", "labels/classes.txt", "obj.names"])
def test_a_file_of_names(tmp_path, labels, file):
    (tmp_path / "data.yaml").unlink()
    assert load_dataset(tmp_path).classes == ("0", "1")
    write(tmp_path / file, "\ufeffcat \r\ndög\r\n\r\n")
    for path in (tmp_path, tmp_path / "labels"):
        data = load_dataset(path)
        assert (objects_of(data), data.problems) == (OBJECTS, ())


def test_names_stay_text(tmp_path, labels):
    write(tmp_path / "data.yaml", "names:\n  1: 007\n  0: no\n")
    assert load_dataset(tmp_path).category_ids == {"no": 0, "007": 1}


@pytest.mark.parametrize("start", ["../", "", "/content/pets/", "D:\\pets\\"])
def test_splits_written_on_another_machine(tmp_path, start):
    root = tmp_path / "pets"
    for split in ("train", "valid"):
        write_dataset(root / split, "yolo")
        (root / split / "data.yaml").unlink()
    write_image(tmp_path / "valid" / "images" / "stranger.png")
    settings = f"train: {start}train/images\nval: {start}valid/images\ntest:\nnames: [cat, dög]"
    write(root / "data.yaml", settings)
    with pytest.raises(DataError, match=r"--split: train, val$"):
        load_dataset(root)
    for data in (load_dataset(root, "val"), load_dataset(root / "valid")):
        assert objects_of(data) == OBJECTS
        assert data[0].path == root / "valid" / "images" / "a.png"


def test_a_list_of_images(tmp_path, labels):
    write(tmp_path / "data.yaml", "train: TRAIN.txt\rnames: [cat, dög]")
    write(tmp_path / "train.txt", "data\\images\\a.png\r\n\r\n./images/empty.png\r\n")
    assert objects_of(load_dataset(tmp_path)) == {"a.png": OBJECTS["a.png"], "empty.png": []}


def test_an_empty_list_of_images_is_no_label_file(tmp_path):
    write_dataset(tmp_path, "yolo")
    (tmp_path / "data.yaml").write_text("names: [cat, dög]", encoding="utf-8")
    (tmp_path / "val.txt").touch()
    data = load_dataset(tmp_path)
    assert objects_of(data) == OBJECTS
    assert not data.problems


def test_images_elsewhere(tmp_path):
    write_dataset(tmp_path / "data", "yolo")
    images = (tmp_path / "data" / "images").rename(tmp_path / "photos")
    with pytest.raises(DataError, match="--images"):
        load_dataset(tmp_path / "data")
    assert objects_of(load_dataset(tmp_path / "data", images=images)) == OBJECTS
