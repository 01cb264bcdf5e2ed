import json
import shutil
from pathlib import Path

import pytest

import houghkit
from houghkit.testing import demo
from tests.support import tiny_config, tiny_detector


@pytest.fixture
def small(tmp_path):
    """The options of a quick training."""
    (tmp_path / "small.toml").write_text(
        "potentials = []\ncalibration_images = 3\nshared_codebook = true\n"
        "codebook = {trees = 3, depth = 8, tests = 32}\npyramid = {top = 0, levels = 0}\n"
        'objects = {measure = "root-area", size = 24, min_shorter_side = 0}\n'
        "patches = {size = 8, stride = 2, positives = 1000, negatives = 1000}\n"
    )
    return "--preset", "sparsity-paper", "--config", "small.toml"


@pytest.fixture
def damaged(files, tmp_path):
    shutil.copytree(files.data, tmp_path / "damaged")
    (tmp_path / "damaged/Annotations/test-0001.xml").write_text("<annotation><object>")
    image = tmp_path / "damaged/JPEGImages/test-0002.png"
    image.write_bytes(image.read_bytes()[:2000])
    return "damaged"


def test_train_saves_a_model_and_prints_its_report(cli, files, small):
    options = "--split", "train", "--validation", "test", "--classes", "owl, car"
    printed = cli("train", files.data, "-o", "m", *options, *small, "--set", "codebook.trees=2")
    detector = houghkit.load("m")
    assert detector.classes == ("owl", "car")
    assert (detector.config.codebook.trees, detector.config.codebook.depth) == (2, 8)
    header, owl, _ = printed.out.splitlines()
    report = detector.report["owl"]
    assert header.endswith("counting error")
    assert owl.split()[:3] == ["owl", str(int(report["objects"])), f"{100 * report['ap']:.1f}%"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "codebook.treees=2"], "treees"),
        (["--preset", "fats"], "did you mean 'fast'"),
        (["--classes", "cat"], "no class 'cat'"),
        (["--validation", "train"], "training images too"),
        (["--validation", "tset"], "'tset' is no path"),
        (["-o", "."], "it is a folder"),
        (["--config", "absent.toml"], "absent.toml"),
    ],
)
def test_train_refuses_mistakes(cli, files, options, message):
    printed = cli("train", files.data, "--split", "train", "-o", "m", *options, status=1)
    assert message in printed.err
    assert not printed.out
    assert not list(Path().iterdir())


def test_check_lists_every_error_and_other_commands_refuse_the_data(cli, files, damaged):
    found = json.loads(cli("check", damaged, "--split", "test", "--json", status=1).out)
    assert [Path(p["file"]).name for p in found["problems"]] == ["test-0001.xml", "test-0002.png"]
    assert "2 errors" in cli("check", damaged, "--split", "test", status=1).out
    assert "test-0002.png" in cli("train", damaged, "--split", "test", "-o", "m", status=1).err
    printed = cli("evaluate", files.model, damaged, "--split", "test", status=1)
    assert "test-0001.xml" in printed.err
    assert not printed.out


def test_check_summarises_sound_data(cli, files):
    printed = cli("check", files.data, "--split", "train").out
    assert printed.startswith("6 images")
    assert "\nowl " in printed


@pytest.mark.parametrize("results", ["found.json", "found.csv"])
def test_a_model_and_its_results_score_as_in_python(cli, files, results):
    data = files.data, "--split", "test"
    cli("detect", files.model, *data, "-o", results, "--min-score", 0)
    expected = houghkit.evaluate(
        tiny_detector(), houghkit.load_dataset(files.data, "test"), "voc07"
    )
    assert expected.mean_ap > 0
    for source in (files.model, results):
        options = "--evaluator", "voc07", "--evaluator", "uiuc"
        scores = json.loads(cli("evaluate", source, *data, *options, "--json").out)
        assert list(scores) == ["voc07", "uiuc"]
        assert scores["voc07"]["figures"]["ap"] == pytest.approx(expected.mean_ap)
    table = cli("evaluate", results, *data, "--evaluator", "voc07").out
    assert table.split()[-2:] == ["(all)", f"{100 * expected.mean_ap:.1f}%"]


def test_names_reach_the_terminal_as_plain_text(cli, files):
    name = "[red]\x1b[2J\x9b.png"
    shutil.copy(files.images[0], name)
    Path(f"bad{name}").write_text("no image")
    printed = cli("detect", files.model, ".", "--min-score", 0, status=1)
    usage = cli("plugins", "list", name, status=2)
    for text in (printed.out, printed.err):
        assert r"[red]\x1b[2J\x9b.png" in text
    assert usage.err.replace("\n", "").isprintable()


def test_running_out_of_memory_gets_a_message(cli, monkeypatch):
    def exhaust(*_, **__):
        raise MemoryError

    monkeypatch.setattr("houghkit.cli.check.load_dataset", exhaust)
    assert "out of memory" in cli("check", "data", status=1).err


def test_plugins_list_reads_fields_from_the_class(cli):
    listed = json.loads(cli("plugins", "list", "--json").out)
    (voc,) = [entry for entry in listed["components"] if entry["name"] == "voc12"]
    assert (voc["kind"], voc["package"]) == ("evaluator", "houghkit")
    purpose = "the least intersection over union of a hit."
    field = {"name": "overlap", "default": 0.5, "required": False, "purpose": purpose}
    assert voc["fields"] == [field]
    assert f"overlap = 0.5 {purpose}" in " ".join(cli("plugins", "list").out.split())


def test_the_demo_replaces_only_its_own_files(cli, monkeypatch):
    monkeypatch.setitem(demo.SCENES, "train", 3)
    monkeypatch.setitem(demo.SCENES, "test", 1)
    monkeypatch.setattr(demo, "train", lambda data, **_: houghkit.train(data, config=tiny_config()))
    folder = Path("houghkit-demo")
    folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    first = cli("demo").out
    assert "AP on 1 unseen" in first
    assert cli("demo").out == first
    assert (folder / "notes.txt").read_text() == "mine"
    assert len(houghkit.load_dataset(folder / "data", "train")) == 3
    assert (folder / "drawings/test-0000.png").is_file()
    assert str(folder / "explanation.html") in first
    assert 'const crops = ["data:' in (folder / "explanation.html").read_text(encoding="utf-8")

    (folder / "demo.hough").write_text("mine")
    assert "demo.hough is not the demo's own" in cli("demo", status=1).err
    assert (folder / "demo.hough").read_text() == "mine"
    Path("data").mkdir()
    Path("data/cat.png").write_text("mine")
    assert "cat.png is not the demo's own" in cli("demo", "-o", ".", status=1).err
