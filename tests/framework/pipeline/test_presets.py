import json

import numpy as np
import pytest

from houghkit.components.structuring import structure, unstructure
from houghkit.errors import ConfigError
from houghkit.pipeline.config import Config
from houghkit.pipeline.presets import MAX_CONFIG_BYTES, PRESETS, resolve_config
from houghkit_plugins.codebooks.kmeans import KMeansISM


def resolve(config=None, *settings):
    return resolve_config("sparsity-paper", config, settings)


@pytest.mark.parametrize("preset", sorted(path.stem for path in PRESETS.glob("*.toml")))
def test_every_preset_resolves_and_survives_a_round_trip(preset):
    config = resolve_config(preset)
    assert structure(json.loads(json.dumps(unstructure(config))), Config) == config
    assert resolve(config) == config


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"codebook": {"tres": 3}}, "codebook: unknown key 'tres'; did you mean 'trees'"),
        ({"votng": {"gate": 0}}, "unknown key 'votng'; did you mean 'voting'"),
        ({"codebook.trees": 2.9}, "codebook.trees: must be a whole number, not 2.9"),
        ({"codebook.trees": True}, "codebook.trees: must be a whole number"),
        ({"codebook.trees": "3"}, "codebook.trees: must be a whole number"),
        ({"codebook.trees": None}, "codebook.trees: must be a whole number"),
        ({"codebook.trees": 0}, "codebook: 'trees' must be between"),
        ({"augment.mirror": "false"}, "augment.mirror: must be true or false"),
        ({"augment.mirror": 0}, "augment.mirror: must be true or false"),
        ({"voting.support": float("inf")}, "voting.support: must be finite"),
        ({"voting.support": float("nan")}, "voting.support: must be finite"),
        ({"voting.stop": "never"}, "voting.stop: must be one of"),
        ({"voting.sigma": 200}, "voting.sigma must be at most"),
        ({"voting": 3}, "voting: must be a table"),
        ({"voting": [{"gate": 0}]}, "voting: must be a table"),
        ({"codebook": "hough-forrest"}, "codebook: unknown .* did you mean 'hough-forest'"),
        ({"codebook.name": 3}, "codebook: must be text"),
        ({"potentials": "entropy"}, "potentials: must be a list"),
        ({"potentials": {"name": "entropy"}}, r"\[\[potentials\]\]"),
        ({"potentials": [{"window": 3}]}, r"potentials\[0\]: .*'name'"),
        ({"potentials.0.window": 2.5}, r"potentials\[0\].window: must be a whole number"),
        ({"potentials.entropy.window": 5}, "potentials is a list with no item 'entropy'"),
    ],
)
def test_a_mistake_is_named(config, message):
    with pytest.raises(ConfigError, match=message):
        resolve(config)


def test_every_mistake_is_listed_at_once():
    with pytest.raises(ConfigError, match=r"(?s)codebook\.depth.*voting\.gate"):
        resolve({"codebook.depth": "deep", "voting.gate": "shut"})


def test_an_unknown_preset_gets_a_suggestion():
    with pytest.raises(ConfigError, match="did you mean 'default'"):
        resolve_config("Defualt")


def test_tables_merge_and_lists_are_replaced():
    config = resolve({"pyramid": {"levels": np.int64(3)}, "potentials": ["entropy"]})
    assert (config.pyramid.levels, config.pyramid.top) == (3, 1.8)
    assert [potential.name for potential in config.potentials] == ["entropy"]


@pytest.mark.parametrize("codebook", ["kmeans-ism", {"name": "kmeans-ism"}, KMeansISM()])
def test_naming_another_component_drops_the_fields_of_the_last(codebook):
    assert resolve({"codebook": codebook}).codebook == KMeansISM()


def test_naming_the_same_component_keeps_its_fields():
    assert resolve({"codebook.trees": 3}, "codebook=hough-forest").codebook.trees == 3


@pytest.mark.parametrize(
    ("settings", "config"),
    [
        (["codebook.trees=3"], {"codebook": {"trees": 3}}),
        ([" voting.sigma = 2 "], {"voting": {"sigma": 2.0}}),
        (["codebook.trees=3", "codebook.trees=4"], {"codebook": {"trees": 4}}),
        (["augment.mirror=false"], {"augment": {"mirror": False}}),
        (["voting.stop=floor"], {"voting": {"stop": "floor"}}),
        (["voting.stop='floor'"], {"voting": {"stop": "floor"}}),
        (["potentials=[]"], {"potentials": []}),
        (
            ["potentials.l1-sparsity.window=9"],
            {"potentials": [{"name": "l1-sparsity", "window": 9}]},
        ),
        (
            ['potentials=["entropy"]', "potentials.0.window=9"],
            {"potentials": [{"name": "entropy", "window": 9}]},
        ),
        (["latent=isa", "latent.groups=5"], {"latent": {"name": "isa", "groups": 5}}),
        (["latent.groups=5", "latent.name=isa"], {"latent": {"name": "isa", "groups": 5}}),
    ],
)
def test_settings_are_read_as_toml_or_as_words(settings, config):
    assert resolve(None, *settings) == resolve(config) != resolve()


@pytest.mark.parametrize("setting", ["codebook.trees", "=3", ""])
def test_a_setting_needs_a_key_and_a_value(setting):
    with pytest.raises(ConfigError, match="key=value"):
        resolve(None, setting)


def test_settings_win_over_a_file_saved_on_windows(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text("[codebook]\ntrees = 3\ndepth = 4\n", "utf-8-sig", newline="\r\n")
    codebook = resolve(str(path), "codebook.depth=5").codebook
    assert (codebook.trees, codebook.depth) == (3, 5)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "No such file"),
        (b"\n[codebook", "TOML"),
        ("cache = 1".encode("utf-16"), "UTF-8"),
        (b"cache = " + b"[" * 50_000, "TOML"),
        (b"#" * (MAX_CONFIG_BYTES + 1), "larger than"),
    ],
    ids=range(5),
)
def test_an_unreadable_file_is_named(tmp_path, content, reason):
    if content:
        (tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(ConfigError, match=rf"mine\.toml.*{reason}"):
        resolve(tmp_path / "mine.toml")
