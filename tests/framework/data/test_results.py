import csv
import json

import pytest

from houghkit.data import (
    Detections,
    read_results,
    write_coco,
    write_counts,
    write_csv,
    write_labelme,
)
from houghkit.errors import DataError, OutputError
from houghkit.pipeline.datasets import load_dataset
from tests.plugins.formats.labelled import (
    OBJECTS,
    objects_of,
    voc_file,
    write,
    write_dataset,
    write_image,
)

ODD_NAMES = ["=1+1", "+a", "-b", "@c", "'=d", "'e", "007", "1e5", "12", 'f;"g",h', "细胞"]


def dataset(root, format):
    write_dataset(root, format)
    return load_dataset(root)


def perfect(data):
    return [Detections(s.boxes.xyxy, [2 / 3, 0.1][: len(s.boxes)], s.boxes.labels) for s in data]


def plain(found):
    return [(f.xyxy.round(3).tolist(), f.scores.tolist(), f.labels.tolist()) for f in found]


def cells(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_coco_results_carry_the_datas_ids(tmp_path):
    data = dataset(tmp_path, "coco")
    found = Detections([[1, 2, 4, 8]] * 2, [0.9, 0.5], ["dög", "bird"])
    write_coco(tmp_path / "out.json", [(data[1], found)], ["bird", "dög"], data.category_ids)
    rows = json.loads((tmp_path / "out.json").read_text())
    assert [(r["image_id"], r["category_id"], r["bbox"]) for r in rows] == [
        (12, 7, [1, 2, 3, 6]),
        (12, 8, [1, 2, 3, 6]),
    ]


@pytest.mark.parametrize("format", ["coco", "voc", "yolo"])
@pytest.mark.parametrize(("writer", "name"), [(write_coco, "out.json"), (write_csv, "out.csv")])
def test_results_for_bare_images_are_read_back(tmp_path, format, writer, name):
    data = dataset(tmp_path, format)
    results = [(sample.path, found) for sample, found in zip(data, perfect(data), strict=True)]
    writer(
        tmp_path / name, [(write_image(tmp_path / "x" / "a.png"), results[1][1]), *results[::-1]]
    )
    assert plain(read_results(tmp_path / name, data)) == plain(perfect(data))
    writer(tmp_path / name, [])
    assert [len(found) for found in read_results(tmp_path / name, data)] == [0, 0, 0]


@pytest.mark.parametrize(("format", "image", "category"), [("coco", 11, 7), ("yolo", "a", 1)])
def test_another_detectors_results(tmp_path, format, image, category):
    data = dataset(tmp_path, format)
    row = {"image_id": image, "category_id": category, "bbox": [1, 2, 3, 4], "score": 0.25}
    found = read_results(write(tmp_path / "out.json", [row, row | {"score": 0.5}]), data)
    assert plain(found)[0] == ([[1, 2, 4, 6]] * 2, [0.5, 0.25], ["dög"] * 2)
    for fault, cause in [
        ({"image_id": 1}, "image_id, 1"),
        ({"category_id": 2}, "category_id, 2"),
        ({"score": float("nan")}, "'score'"),
        ({"bbox": [5, 5, -1, 1]}, "negative"),
        ({"file_name": "z.png"}, "no image z.png"),
    ]:
        with pytest.raises(DataError, match=rf"out\.json: .*{cause}"):
            read_results(write(tmp_path / "out.json", [row | fault]), data)


def test_coco_results_follow_unrotated_labels(tmp_path):
    write_image(tmp_path / "a.jpg", orientation=6)
    data = load_dataset(write(tmp_path / "a.xml", voc_file("a.jpg")), orientation="unrotated")
    found = Detections([[50, 10, 80, 60]], [1], ["a"])
    write_coco(tmp_path / "out.json", [(data[0], found)])
    assert json.loads((tmp_path / "out.json").read_text())[0]["bbox"] == [10, 20, 50, 30]
    assert plain(read_results(tmp_path / "out.json", data)) == plain([found])


def test_names_stay_text_and_come_back(tmp_path):
    write_image(tmp_path / "=a.png")
    found = Detections([[1, 2, 30, 40]] * len(ODD_NAMES), [1] * len(ODD_NAMES), ODD_NAMES)
    write_csv(tmp_path / "out.csv", [("=a.png", found)])
    write_counts(tmp_path / "counts.csv", [("=a.png", found)])
    written = {cell for f in tmp_path.glob("*.csv") for row in cells(f) for cell in row}
    assert not [cell for cell in written if cell[0] in "=+-@" or cell in ("007", "1e5")]
    data = load_dataset(tmp_path / "out.csv")
    assert data[0].boxes.labels.tolist() == ODD_NAMES
    assert plain(read_results(tmp_path / "out.csv", data)) == plain([found])


def test_counts_include_zeros(tmp_path):
    found = Detections([[1, 2, 3, 4]] * 2, [1, 1], ["b", "b"])
    write_counts(tmp_path / "n.csv", [("x.png", found), ("y.png", found[:0])], ["a", "b"])
    assert cells(tmp_path / "n.csv") == [
        ["image", "a", "b"],
        ["x.png", "0", "2"],
        ["y.png", "0", "0"],
    ]


def test_labelme_files_train_again_and_corrections_are_kept(tmp_path):
    data = dataset(tmp_path / "data", "voc")
    results = list(zip(data, perfect(data), strict=True))
    write_labelme(tmp_path / "out", results)
    first, *_ = write_labelme(tmp_path / "out", results)
    assert objects_of(load_dataset(tmp_path / "out")) == OBJECTS
    write(first, first.read_text().replace('"cat"', '"lynx"'))
    with pytest.raises(OutputError, match="edited"):
        write_labelme(tmp_path / "out", results)
    assert "lynx" in load_dataset(tmp_path / "out").classes
