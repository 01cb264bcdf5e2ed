from typing import ClassVar

import attrs
import pytest

from houghkit.components import Format
from houghkit.components.registry import registry
from houghkit.data import Boxes, Dataset, Sample, require_usable
from houghkit.errors import ConfigError, DataError, PluginError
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


@attrs.frozen
class Foreign(Format):
    name: ClassVar[str] = "foreign"
    broken: bool = False

    def recognises(self, path):
        raise KeyError("no")

    def read(self, path, split, images):
        if self.broken:
            raise KeyError("lost")
        boxes = Boxes([[-9, 0, 5, 5], [5, 5, 1, 1]], ["a", "a"])
        return Dataset((Sample(path / "x.png", boxes, (10, 10)),), ())


@pytest.fixture
def _foreign(monkeypatch):
    monkeypatch.setitem(registry().claims, ("format", "foreign"), {"tests": Foreign})


@pytest.mark.parametrize("path", ["", "absent", "a\0b", None, 3])
def test_a_bad_path(path):
    with pytest.raises(DataError, match=r"cannot open|as a path"):
        load_dataset(path)


def test_the_choices_are_listed(tmp_path):
    with pytest.raises(DataError, match=r"no labels.*coco, csv"):
        load_dataset(tmp_path)
    write_dataset(tmp_path, "voc")
    write_dataset(tmp_path, "coco")
    with pytest.raises(DataError, match=r"--format: coco, voc$"):
        load_dataset(tmp_path)
    with pytest.raises(ConfigError, match="did you mean 'coco'"):
        load_dataset(tmp_path, format="cocoa")
    with pytest.raises(DataError, match="has no splits"):
        load_dataset(tmp_path, "test", format="voc")


@pytest.mark.usefixtures("_foreign")
def test_a_third_partys_format(tmp_path):
    data = load_dataset(tmp_path, format="foreign")
    assert (objects_of(data), data.classes) == ({"x.png": [("a", 0, 0, 5, 5)]}, ("a",))
    assert "object 2" in said(data, "warning")
    with pytest.raises(PluginError, match="format 'foreign' failed: KeyError"):
        load_dataset(tmp_path, format={"name": "foreign", "broken": True})
    write_dataset(tmp_path, "voc")
    assert objects_of(load_dataset(tmp_path)) == OBJECTS


def test_bad_files_do_not_stop_loading_but_do_stop_training(tmp_path, caplog):
    write(write_dataset(tmp_path, "voc"), "<annotation>")
    write(tmp_path / "images" / "empty.png", "words")
    data = load_dataset(tmp_path)
    assert len(data) == 1
    assert "read only in part" in caplog.text
    with pytest.raises(DataError, match=r"(?s)2 errors.*a\.xml.*empty\.png"):
        require_usable(data[:1].select_classes("cat"))


def test_labels_of_the_unrotated_image(tmp_path):
    write_image(tmp_path / "a.jpg", (200, 100), orientation=6)
    file = write(tmp_path / "a.xml", voc_file("a.jpg", voc_object("a", 11, 21, 60, 50)))
    assert "fits only the unrotated image" in said(load_dataset(tmp_path), "error")
    for choice, box in (("unrotated", [50, 10, 80, 60]), ("upright", [10, 20, 60, 50])):
        data = load_dataset(tmp_path, orientation=choice)
        assert (data[0].boxes.xyxy.tolist(), data[0].size, data.problems) == ([box], (100, 200), ())
    write(file, voc_file("a.jpg", voc_object("a", 11, 21, 60, 50), size=(100, 200)))
    assert load_dataset(tmp_path, orientation="unrotated")[0].boxes.xyxy.tolist() == [box]
