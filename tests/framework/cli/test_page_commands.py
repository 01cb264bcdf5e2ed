import json
import re
from pathlib import Path

import pytest

import houghkit
from tests.support import train_tiny


def test_explain_lists_what_detect_finds(cli, files):
    train_tiny(data=houghkit.load_dataset(files.data, "train")).save("own.hough")
    options = "own.hough", files.images[0], "--scale", "1.2", "--min-score", "0.01"
    cli("detect", *options, "-o", "found.json")
    cli("explain", *options, "-o", "why.html", "--data", files.data, "--split", "train")
    page = Path("why.html").read_text(encoding="utf-8")
    shown = json.loads(re.search("const detections = (.*);", page)[1])
    scores = [one["score"] for one in json.loads(Path("found.json").read_text())]
    assert [one["score"] for one in shown] == pytest.approx(scores, abs=1e-4)
    assert shown[0]["examples"][0]["crop"] == 0


def test_mistaken_arguments_are_refused_and_replace_nothing(cli, files):
    Path("cat.png").write_text("mine")
    explain = "explain", files.model, files.images[0], "-o"
    assert "end in .html" in cli(*explain, "cat.png", status=1).err
    assert "end in .html" in cli("evaluate", files.model, "x", "--report", "cat.png", status=1).err
    assert "--split needs --data" in cli(*explain, "a.html", "--split", "train", status=2).err
    wrong = "--data", files.data, "--split", "test"
    assert "no image named" in cli(*explain, "a.html", *wrong, status=1).err
    assert "cat.png" in cli("explain", files.model, "cat.png", "-o", "a.html", status=1).err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("cat.png", "mine")]


def test_a_model_and_its_results_get_a_report_and_the_same_figures(cli, files):
    data = files.data, "--split", "test"
    cli("detect", files.model, *data, "--min-score", "0", "-o", "found.json")
    scoring = "--classes", "car,owl", "--evaluator", "voc12"
    plain = cli("evaluate", files.model, *data, *scoring).out
    for source, rule in (files.model, "own thresholds"), ("found.json", "F1 is best"):
        assert cli("evaluate", source, *data, *scoring, "--report", "r.html").out == plain
        page = Path("r.html").read_text(encoding="utf-8")
        assert rule in page
        assert re.findall(r"[\d.]+%(?=</td>)", page) == re.findall(r"[\d.]+%", plain)
        assert ">fish<" not in page
