from pathlib import Path

from houghkit.pipeline.presets import resolve_config

CONFIGS = Path(__file__).parents[2] / "docs" / "configs"


def test_the_leuven_config_resolves_to_the_papers_experiment():
    config = resolve_config("latent-paper", CONFIGS / "leuven-cars.toml")
    objects, pyramid, patches = config.objects, config.pyramid, config.patches
    assert (objects.measure, objects.size, objects.min_shorter_side) == ("height", 70, 0)
    assert (pyramid.top, pyramid.levels, pyramid.levels_per_octave) == (2.7, 12, 4)
    assert (config.latent.name, config.latent.groups, config.potentials) == ("isa", 14, ())
    assert config.augment.mirror
    assert patches.objects == round(2942 / 3)
    assert (patches.positives, patches.negatives) == (250 * patches.objects, 250 * 200)
