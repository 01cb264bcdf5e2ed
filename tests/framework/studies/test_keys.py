import importlib
import shutil

from PIL import Image

from houghkit.components import Context
from houghkit.components.registry import registry
from houghkit.studies.plan import plan_study

PLUGIN = """
import attrs
from houghkit_plugins.latent.marginal import Marginal

@attrs.frozen
class Mine(Marginal):
    name = "mine"
"""


def keys(study, *settings):
    return plan_study(study.path, study.out, settings, Context(jobs=1)).runs[0].keys


def changed(before, after):
    return {stage for stage in before if before[stage] != after[stage]}


def test_a_key_follows_the_content_of_the_data_and_not_its_place(study, tmp_path):
    before = keys(study.write())
    study.data = shutil.copytree(study.data, tmp_path / "copy")
    assert keys(study.write()) == before

    labels = study.data / "Annotations" / "train-0000.xml"
    labels.write_text(labels.read_text().replace("<difficult>0", "<difficult>1", 1))
    relabelled = keys(study)
    assert changed(before, relabelled) == set(before)

    path = study.data / "JPEGImages" / "train-0001.png"
    with Image.open(path) as image:
        image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(path)
    assert changed(relabelled, keys(study)) == set(before)


def test_a_key_follows_the_seed_validation_and_earlier_settings(study):
    before = keys(study.write())
    assert changed(before, keys(study, "latent=isa")) == {"latent", "scoring"}
    assert changed(before, keys(study, "codebook.trees=3")) == set(before)
    assert changed(before, keys(study.write(top="seeds = [1]"))) == set(before)
    study.write(top=f"validation = {{ path = '{study.data}', split = 'test' }}")
    assert changed(before, keys(study)) == set(before)


def test_editing_a_plugin_changes_the_keys_from_its_stage_on(study, tmp_path, monkeypatch):
    def keys_with(package, source):
        """A process reads a package once, so each version gets a name of its own."""
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text(PLUGIN)
        (tmp_path / package / "helpers.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        learner = importlib.import_module(package).Mine
        monkeypatch.setitem(registry().claims, ("latent", "mine"), {package: learner})
        return keys(study.write(), "latent=mine")

    before = keys_with("learner_first", "x = 1")
    assert keys_with("learner_same", "x = 1") == before
    assert changed(before, keys_with("learner_edited", "x = 2")) == {"latent", "scoring"}
