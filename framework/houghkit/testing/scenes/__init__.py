"""Seeded datasets of drawn objects on scikit-image's photographs.

`generate("ghosts", 20, seed=1)` makes twenty scenes from a recipe in `RECIPES`; keywords change
its fields, as in `generate("rotated", 20, rotation=0)`.
"""

from houghkit.testing.scenes.recipes import RECIPES, generate
from houghkit.testing.scenes.staging import Recipe
from houghkit.testing.scenes.writing import write_dataset

__all__ = ["RECIPES", "Recipe", "generate", "write_dataset"]
