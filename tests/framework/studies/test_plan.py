import attrs
import numpy as np
import pytest

import houghkit
from houghkit.components import Context
from houghkit.errors import ConfigError
from houghkit.pipeline.config import Config
from houghkit.pipeline.presets import resolve_config
from houghkit.pipeline.training import STAGES
from houghkit.studies.plan import plan_study
from houghkit.studies.study_file import DataEntry
from houghkit.studies.tables import write_configs
from houghkit.testing.scenes import generate, write_dataset


def plan(study, *settings):
    return plan_study(study.path, study.out, settings, Context(jobs=1))


def test_every_variant_is_run_at_every_grid_point_with_every_seed(study):
    study.write(
        "[grid]\ncodebook.trees = [1, 3]\n'voting.count' = [7]\n"
        "[variants.plain]\n[variants.paper]\npreset = 'latent-paper'\nvoting.gate = 0.3",
        top="seeds = [4, 5]",
    )
    planned = plan(study, "voting.gate=0.4")
    assert [(r.config.codebook.trees, r.config.voting.gate, r.seed) for r in planned.runs] == [
        (trees, gate, seed) for gate in (0.4, 0.3) for trees in (1, 3) for seed in (4, 5)
    ]
    assert planned.variants[3].title == "paper, codebook.trees=3, voting.count=7"
    assert planned.configs[3].objects == resolve_config("latent-paper").objects
    write_configs(planned)
    assert [resolve_config(config=path) for path in planned.config_files] == planned.configs


def test_config_files_stay_apart_and_inside_the_folder(study):
    planned = plan(study.write("[variants.'../a']\n[variants.'..?A']\n[variants.'/']"))
    assert {path.parent for path in planned.config_files} == {study.out / "configs"}
    assert len({path.name.lower() for path in planned.config_files}) == 3


def test_all_errors_are_listed_before_anything_is_written(study, tmp_path):
    data = generate("touching", 1, seed=0)
    write_dataset(data, tmp_path / "cells", "train")
    study.data = "cells"
    study.write(
        "[variants.a]\ncodebook.tres = 1\n[variants.b]\nlatent = 'views'\n"
        "[variants.c]\npreset = 'fats'\n[variants.fine]"
    )
    study.out.write_text("in the way")
    with pytest.raises(ConfigError) as raised:
        plan(study)
    for part in ("did you mean 'trees'", "needs view labels", "mean 'fast'", "test:", "output:"):
        assert part in str(raised.value)
    assert "fine" not in str(raised.value)
    assert study.out.read_text() == "in the way"


@pytest.mark.parametrize(
    ("top", "tables", "message"),
    [
        ("seed = 1", "", "did you mean 'seeds'"),
        ("seeds = [1, 1]", "", "different whole numbers"),
        ("variants = ['a']", "", "a table for each"),
        ("", "[grid]\n'codebook.trees' = 3", "grid.codebook.trees must be a list"),
        ("", "[grid]\n" + "".join(f"k{i} = [1, 2]\n" for i in range(40)), "the limit is 10,000"),
        ("classes = ['cat']", "", "no class 'cat'"),
        ("validation = { path = 'x', every = 2, offset = 2 }", "", "must be below 'every'"),
        ("validation = { path = 'x', others = 2 }", "", "needs 'containing'"),
    ],
)
def test_a_wrong_study_is_refused(study, top, tables, message):
    with pytest.raises(ConfigError, match=message):
        plan(study.write(tables, top))
    assert not study.out.exists()


def test_learning_from_test_images_is_pointed_out(study, caplog):
    plan(study.write(top=f"validation = {{ path = '{study.data}', split = 'test', first = 2 }}"))
    assert "2 of the 6 test images are also learned from" in caplog.text


def test_validation_images_must_not_be_trained_on(study):
    with pytest.raises(ConfigError, match="validation: 4 of the validation images"):
        plan(study.write(top=f"validation = {{ path = '{study.data}', split = 'train' }}"))


def test_subsets(scenes):
    whole = houghkit.load_dataset(scenes, "test")
    names = [sample.path.name for sample in whole]

    def rows(*classes, **subset):
        data = DataEntry(scenes.name, "test", **subset).load(scenes.parent, classes)
        return [names.index(sample.path.name) for sample in data]

    assert rows(every=3, offset=1) == [1, 4]
    assert rows(every=3, offset=1, complement=True) == [0, 2, 3, 5]
    assert rows(every=2, first=2) == [0, 2]
    having = {c: np.flatnonzero([c in s.boxes.labels for s in whole]) for c in whole.classes}
    rare = min(having, key=lambda name: len(having[name]))
    assert rows(containing=(rare,)) == having[rare].tolist()
    assert set(rows(containing=(rare,), others=1)) > set(having[rare])
    assert len(rows(containing=(rare,), others=1)) == len(having[rare]) + 1
    assert rows(rare, others=1) == rows(containing=(rare,), others=1)
    assert rows(rare) == rows()


def test_every_setting_that_shapes_a_model_is_in_a_stages_key():
    keyed = {key for keys in STAGES.values() for key in keys}
    assert set(attrs.fields_dict(Config)) - keyed == {"evaluators", "cache"}
