"""One variant with one seed, and the keys of its results."""

from collections.abc import Mapping
from typing import Any

import attrs

from houghkit.errors import HoughkitError
from houghkit.pipeline.config import Config
from houghkit.pipeline.training import STAGES, stage_settings
from houghkit.studies.fingerprints import code_version, components_in, digest, require_same_code

HYPOTHESES = "hypotheses"


@attrs.frozen(eq=False)
class Run:
    """A config and a seed, on a study's data.

    Attributes:
        variant: its place among the study's variants.
        data: the key of the training and validation data.
        keys: the cache's key for each stage, and for the hypotheses.
    """

    variant: int
    title: str
    config: Config
    seed: int
    data: str
    keys: Mapping[str, str] = attrs.field()

    @keys.default
    def _keys_here(self) -> dict[str, str]:
        settings = {stage: stage_settings(self.config, stage) for stage in STAGES}
        settings[HYPOTHESES] = settings["latent"] | {"latent": None}
        return {stage: self.key(stage, values) for stage, values in settings.items()}

    @property
    def model(self) -> str:
        """The key of the finished model."""
        return self.keys[list(STAGES)[-1]]

    def key(self, stage: str, settings: Mapping[str, Any]) -> str:
        code = code_version(components_in(self.config, filter(settings.get, settings)))
        return f"{stage}-{digest(self.data, self.seed, settings, code)}"

    def require_same_code(self) -> None:
        require_same_code(self.keys, self._keys_here())

    def __str__(self) -> str:
        return f"{self.title} (seed {self.seed})"


@attrs.frozen
class Failure:
    """Why a result could not be made. Every run that needs the same `key` fails with it."""

    key: str
    reason: str

    @classmethod
    def of(cls, key: str, error: Exception) -> "Failure":
        worded = isinstance(error, HoughkitError)
        return cls(key, str(error) if worded else f"{type(error).__name__}: {error}")
