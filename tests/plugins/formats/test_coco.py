import pytest

from houghkit.errors import DataError
from houghkit.pipeline.datasets import load_dataset
from tests.plugins.formats.labelled import (
    OBJECTS,
    coco_content,
    objects_of,
    said,
    write,
    write_dataset,
)


@pytest.fixture
def load(tmp_path):
    file = write_dataset(tmp_path, "coco")
    return lambda content: load_dataset(write(file, content))


@pytest.mark.parametrize("parent", ["pets", "cat"])
def test_ids_with_gaps_and_a_dummy_parent(load, parent):
    content = coco_content()
    for category in content["categories"]:
        category["supercategory"] = parent
    content["categories"].append({"id": 0, "name": parent, "supercategory": "none"})
    data = load(content)
    assert data.classes == ("cat", "dög")
    assert [data.category_ids[name] for name in data.classes] == [3, 7]
    assert [sample.image_id for sample in data] == [11, 12, 13]


def test_ids_that_differ_between_splits(tmp_path):
    write_dataset(tmp_path, "coco").rename(tmp_path / "instances_train.json")
    content = coco_content()
    for category in content["categories"]:
        category["id"] = 10 - category["id"]
    for annotation in content["annotations"]:
        annotation["category_id"] = str(10 - annotation["category_id"])
    write(tmp_path / "valid" / "_annotations.coco.json", content)
    with pytest.raises(DataError, match="--split: train, valid"):
        load_dataset(tmp_path)
    assert objects_of(load_dataset(tmp_path, "train")) == OBJECTS
    assert objects_of(load_dataset(tmp_path, "valid")) == OBJECTS
    assert load_dataset(tmp_path, "valid").category_ids == {"cat": 7, "dög": 3}


def test_crowds_views_and_outlines(load):
    content = coco_content()
    first, second, _ = content["annotations"]
    first["iscrowd"] = 1
    second |= {"attributes": {"pose": "Left"}, "segmentation": [[100, 10, 150, 20, 120, 90]]}
    del second["bbox"]
    data = load(content)
    assert objects_of(data) == OBJECTS
    assert data[0].boxes.ignore.tolist() == data[0].boxes.crowd.tolist() == [True, False]
    assert data[0].boxes.views.tolist() == ["", "Left"]


def test_everything_marked_as_a_crowd(load):
    content = coco_content()
    for annotation in content["annotations"]:
        annotation["iscrowd"] = 1
    data = load(content)
    assert not any(sample.boxes.ignore.any() for sample in data)
    assert "iscrowd" in said(data, "warning")


def test_no_annotations_is_said(load):
    assert "no annotations" in said(load({"images": coco_content()["images"]}), "warning")


def test_every_error_is_listed(load):
    content = coco_content()
    faults = [{"image_id": 99}, {"category_id": 5}, {"bbox": [1, 2, 3]}]
    for annotation, fault in zip(content["annotations"], faults, strict=True):
        annotation |= fault
    content["images"] += [{"id": 11, "file_name": "x.png"}, {"id": 14, "file_name": "a.png"}]
    errors = said(load(content), "error")
    for cause in ("image_id, 99", "category_id, 5", "'bbox'", "same id", "already labelled"):
        assert cause in errors
