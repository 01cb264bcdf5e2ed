import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import houghkit
from houghkit.components.registry import KINDS, registry
from tests.support import train_tiny


@pytest.fixture
def own_registry(monkeypatch):
    """Lets a test change what is installed or registered."""
    registry.cache_clear()
    yield
    monkeypatch.undo()
    registry.cache_clear()


def offer(folder, package, source):
    """What installing a package leaves on the path."""
    (folder / f"{package}.py").write_text(source)
    info = folder / f"{package}-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[houghkit]\n{package} = {package}\n")


def source_of(cli, name, kind):
    return Path(cli("plugins", "new", name, "--kind", kind).out.splitlines()[1])


def test_a_new_codebook_installs_trains_and_detects(cli, files):
    cli("plugins", "new", "My.ferns-2", "--kind", "codebook", "-o", "root")
    pip = "pip", "install", "-q", "--no-index", "--no-deps", "--no-build-isolation"

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": os.path.abspath("site")}  # noqa: PTH100
        command = [sys.executable, "-m", *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    python(*pip, "--target", "site", "./root")
    Path("ferns.toml").write_text(
        'potentials = []\ncodebook = {name = "My.ferns-2", bits = 8}\nshared_codebook = true\n'
        'objects = {measure = "root-area", size = 24, min_shorter_side = 0}\n'
        "patches = {size = 8, stride = 2, positives = 4000, negatives = 4000}\n"
        "pyramid = {top = 0, levels = 0}\nvoting = {sigma = 2, gate = 0.3}\n"
    )
    data = files.data, "--split", "train"
    options = "--preset", "sparsity-paper", "--config", "ferns.toml"
    python("houghkit", "train", *data, *options, "-o", "m")
    scores = json.loads(python("houghkit", "evaluate", "m", *data, "--evaluator=voc12", "--json"))
    assert scores["voc12"]["figures"]["ap"] > 0.3
    assert "needs a plugin that is missing" in cli("detect", "m", files.images[0], status=1).err


@pytest.mark.parametrize("kind", KINDS)
def test_each_template_passes_its_own_test(cli, kind, monkeypatch, tmp_path):
    source = source_of(cli, "7-up", kind)
    monkeypatch.syspath_prepend(source.parents[1].absolute())
    (test,) = Path("7-up/tests").iterdir()
    tests = runpy.run_path(str(test))
    (component,) = sys.modules[source.parent.name].houghkit_components()
    assert (component.kind, component.name) == (kind, "7-up")
    if kind == "format":
        example = tests["example"].__wrapped__(tmp_path)
        tests["test_it_reads_the_boxes"](example)
    for argument in [example] if kind == "format" else tests["CHECKS"]:
        tests["test_contract"](argument)


def test_new_overwrites_nothing_and_refuses_bad_names(cli):
    Path("pyproject.toml").write_text("mine")
    for name, message in (("a", "not overwritten"), ("../a", "cannot name"), ("isa", "already")):
        assert message in cli("plugins", "new", name, "--kind=latent", "-o", ".", status=1).err
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_broken_and_rival_plugins_are_named_while_the_others_work(
    cli, files, tmp_path, monkeypatch, own_registry
):
    source = source_of(cli, "loose", "evaluator").read_text()
    offer(tmp_path, "first_rival", source)
    offer(tmp_path, "second_rival", source)
    offer(tmp_path, "unloadable", "import no_such_module")
    offer(tmp_path, "inflated", source.replace("loose", "big").replace("sum(row", "2 * sum(row"))
    monkeypatch.syspath_prepend(tmp_path)
    registry.cache_clear()

    listed = cli("plugins", "list").out
    assert "'loose' is claimed by first_rival and second_rival" in listed
    assert "unloadable: ModuleNotFoundError" in listed
    evaluate = "evaluate", files.model, files.data, "--split", "test", "--evaluator"
    assert "first_rival and second_rival" in cli(*evaluate, "loose", status=1).err
    assert "voc07 ap" in cli(*evaluate, "voc07").out
    unknown = cli("plugins", "check", "voc7", status=1).err
    assert "did you mean 'voc07'" in unknown
    assert "unloadable failed to load" in unknown
    assert "outside 0..1" in cli("plugins", "check", "big", status=1).out


def test_check_takes_fields_examples_and_every_kind_of_a_name(cli, files):
    printed = cli("plugins", "check", "coco")
    assert "evaluator 'coco' passed" in printed.out
    assert "format 'coco' passed" in printed.out
    assert "--example" in printed.err
    example = "--example", files.data, "--split", "test"
    assert "ok     end to end" in cli("plugins", "check", "voc", *example).out
    assert "overlap" in cli("plugins", "check", "voc12", "--set", "overlap=2", status=1).err


def test_a_component_from_a_script_needs_no_package(cli, own_registry):
    houghkit.register(runpy.run_path(str(source_of(cli, "bands", "latent")))["ShapeBands"])
    train_tiny({"latent": {"name": "bands", "groups": 3}}).save("m")
    assert {len(learned.latent) for learned in houghkit.load("m").model.classes} == {3}
