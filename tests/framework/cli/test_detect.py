import csv
import json
import pickle
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

import houghkit
from houghkit.components import Context
from houghkit.pipeline import batch
from tests.support import tiny_detector


def rows(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


@pytest.fixture
def photos(files, tmp_path):
    (tmp_path / "photos").mkdir()
    for image in files.images[:3]:
        shutil.copy(image, tmp_path / "photos")
    return Path("photos")


@pytest.mark.parametrize("scale", [1, 1.3])
def test_it_prints_what_python_finds(cli, files, scale):
    found = tiny_detector().detect(files.images[0], 0.01, scale=scale)
    printed = cli("detect", files.model, files.images[0], "--min-score", 0.01, "--scale", scale)
    lines = [line.split() for line in printed.out.splitlines()[1:]]
    assert [line[1] for line in lines] == found.labels.tolist() != []
    np.testing.assert_allclose(np.array([line[3:] for line in lines], float), found.xyxy, atol=0.06)


def test_every_output_can_be_written_again_inside_the_input_folder(cli, files, photos):
    outputs = ["-o", photos / "found.csv", "--counts", photos / "counts.csv"]
    outputs += ["--draw", photos / "drawn", "--labelme", photos / "labels", "--min-score", 0]
    written = []
    for jobs in (1, 2):
        assert not cli("detect", files.model, photos, *outputs, "--jobs", jobs).out
        written.append({p: p.read_bytes() for p in photos.rglob("*") if p.is_file()})
    assert written[0] == written[1]
    counts = [int(row[name]) for row in rows(photos / "counts.csv") for name in list(row)[1:]]
    assert sum(counts) == len(rows(photos / "found.csv")) > 0
    assert len(list((photos / "drawn").iterdir())) == 3
    assert len(houghkit.load_dataset(photos / "labels")) == 3


def test_a_few_labels_do_not_hide_a_folders_other_images(cli, files, photos):
    cli("detect", files.model, photos / files.images[1].name, "--labelme", photos)
    cli("detect", files.model, photos, photos / files.images[0].name, "--counts", "counts.csv")
    assert len(rows("counts.csv")) == 3


def test_coco_results_keep_the_datas_ids(cli, files, photos):
    labels = {
        "images": [{"id": 70, "file_name": files.images[0].name}],
        "categories": [{"id": 5 * i, "name": n} for i, n in enumerate(["owl", "fish", "car"], 1)],
        "annotations": [{"id": 1, "image_id": 70, "category_id": 5, "bbox": [0, 0, 9, 9]}],
    }
    Path("labels.json").write_text(json.dumps(labels))
    cli("detect", files.model, "labels.json", "--images", photos, "-o", "r.json", "--min-score", 0)
    found = json.loads(Path("r.json").read_text())
    assert {(row["image_id"], row["category_id"]) for row in found} == {(70, 5), (70, 10), (70, 15)}
    assert "holds labels" in cli("detect", files.model, photos, "-o", "labels.json", status=1).err
    assert json.loads(Path("labels.json").read_text()) == labels


def test_an_unreadable_image_is_reported_and_the_rest_are_searched(cli, files, photos):
    (photos / "broken.jpg").write_text("no image")
    assert "broken.jpg" in cli("detect", files.model, photos, "--counts", "n.csv", status=1).err
    assert len(rows("n.csv")) == 3
    cli("detect", files.model, photos / "broken.jpg", "--counts", "n.csv", status=1)
    assert len(rows("n.csv")) == 3


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["-o", "found.txt"], 2, ".json or .csv"),
        (["-o", "a.csv", "--counts", "a.csv"], 2, "both name"),
        (["-o", "labels.csv"], 1, "holds labels"),
        (["--draw", "labels.csv"], 1, "not a folder"),
        (["--draw", "photos"], 1, "overwrite the input"),
        (["--draw", "masks"], 1, "not houghkit's drawing"),
        (["--draw", ""], 2, "empty"),
        (["--split", "test"], 1, "no labels"),
        (["absent.png"], 1, "absent.png"),
    ],
)
def test_mistakes_are_refused_before_any_search(
    cli, files, photos, monkeypatch, options, status, message
):
    shutil.copytree(photos, "masks")
    Path("labels.csv").write_text("image,label,xmin,ymin,xmax,ymax\na.png,cat,0,0,5,5\n")
    monkeypatch.delattr(houghkit.Detector, "detect")
    assert message in cli("detect", files.model, photos, *options, status=status).err


def test_large_images_are_searched_one_at_a_time(files, monkeypatch):
    threads = []
    monkeypatch.setattr(batch, "detect_image", lambda *_: threads.append(threading.get_ident()))
    for limit, on_this_thread in ((10**9, False), (100, True)):
        threads.clear()
        monkeypatch.setattr(batch, "LARGE_PIXELS", limit)
        list(batch.detect_images(tiny_detector(), files.images, batch.Request(), Context(jobs=2)))
        assert [thread == threading.get_ident() for thread in threads] == [on_this_thread] * 4


def test_one_images_work_survives_pickling(files):
    call = batch.detect_image, tiny_detector(), batch.Request(0), 1, files.images[0]
    task, *arguments = pickle.loads(pickle.dumps(call))
    outcome = pickle.loads(pickle.dumps(task(*arguments)))
    np.testing.assert_array_equal(outcome.found.xyxy, tiny_detector().detect(call[-1], 0).xyxy)
