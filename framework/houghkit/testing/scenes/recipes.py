"""The named sets of scenes."""

from typing import Any

import attrs

from houghkit.components import Context
from houghkit.components.registry import suggest
from houghkit.data import Dataset
from houghkit.errors import ConfigError
from houghkit.testing.scenes import puzzles, toys
from houghkit.testing.scenes.staging import Recipe

_CELLS = {"cell": puzzles.cell}

RECIPES = {
    "demo": Recipe(
        {"car": toys.car, "fish": toys.fish, "owl": toys.owl},
        count=(4, 6),
        scale=(0.85, 1.3),
        size=(400, 300),
        contrast=0.85,
    ),
    "ghosts": Recipe(
        {"totem": puzzles.totem},
        count=(2, 3),
        scale=(0.95, 1.05),
        decoy=puzzles.ghost,
        decoys=(2, 2),
        size=(400, 300),
        contrast=0.4,
    ),
    "texture": Recipe(
        {"frame": puzzles.frame},
        count=(2, 3),
        scale=(0.95, 1.05),
        decoy=puzzles.lattice,
        decoys=(1, 1),
        size=(400, 300),
    ),
    "touching": Recipe(_CELLS, count=(12, 18), scale=(1.6, 2), overlap=0.3),
    "swarm": Recipe(_CELLS, count=(1050, 1150), scale=(0.8, 1), size=(1200, 960)),
    "tiny": Recipe(_CELLS, count=(8, 14), scale=(0.5, 0.7), size=(200, 150)),
    "thin": Recipe({"pencil": puzzles.pencil}),
    "mixed": Recipe({"house": puzzles.house}),
    "rotated": Recipe({"rocket": puzzles.rocket}, rotation=180),
    "mirrored": Recipe({"left": puzzles.left_sign, "right": puzzles.right_sign}, count=(3, 5)),
}


def generate(recipe: str | Recipe, n_images: int, seed: int = 0, **changes: Any) -> Dataset:
    """Scenes from a recipe or its name, with any of its fields changed.

    Scene i depends only on the recipe, the seed and i, so another seed gives unseen scenes.
    """
    if isinstance(recipe, str):
        if recipe not in RECIPES:
            raise ConfigError(f"unknown scenes '{recipe}'; {suggest(recipe, RECIPES)}")
        recipe = RECIPES[recipe]
    recipe, context = attrs.evolve(recipe, **changes), Context(seed)
    samples = (
        recipe.sample(f"scene-{seed}-{index:04d}.png", context.rng("scene", index))
        for index in range(n_images)
    )
    return Dataset(tuple(samples), tuple(sorted(recipe.objects)))
