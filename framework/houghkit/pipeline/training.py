"""Training: the stages in order, each of which a study may take from a cache."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import attrs

from houghkit.components import Context
from houghkit.components.base import blame
from houghkit.components.structuring import unstructure
from houghkit.data import Dataset
from houghkit.data.checks import require_usable
from houghkit.errors import ConfigError, DataError
from houghkit.pipeline.blas import single_threaded_blas
from houghkit.pipeline.config import Config
from houghkit.pipeline.detector import Detector
from houghkit.pipeline.model import Model
from houghkit.pipeline.presets import ConfigSource, resolve_config
from houghkit.pipeline.stages.course import Course
from houghkit.pipeline.stages.gates import fit_potentials
from houghkit.pipeline.stages.grouping import HypothesisSource, fit_latent
from houghkit.pipeline.stages.heads import without_ledger
from houghkit.pipeline.stages.rounds import fit_codebooks, ignoring
from houghkit.pipeline.stages.scoring import fit_scoring

#: The stages in order, and the config keys that each reads besides those of earlier ones.
STAGES = {
    "codebook": (
        "features",
        "codebook",
        "objects",
        "pyramid",
        "augment",
        "patches",
        "shared_codebook",
    ),
    "potentials": ("potentials",),
    "latent": ("latent", "hypotheses", "voting"),
    "scoring": ("refiners", "refining_images", "calibration_images"),
}


class StageStore(Protocol):
    """Keeps the results of stages for the same data and seed, by the settings behind them."""

    def model(self, stage: str, settings: dict[str, Any], fit: Callable[[], Model]) -> Model:
        """The model after a stage: a kept one, or else `fit()`."""

    def hypotheses(self, settings: dict[str, Any], source: HypothesisSource) -> HypothesisSource:
        """A source that has collected the same hypotheses already, or else this one."""


class _NoStore:
    def model(self, stage: str, settings: dict[str, Any], fit: Callable[[], Model]) -> Model:
        return fit()

    def hypotheses(self, settings: dict[str, Any], source: HypothesisSource) -> HypothesisSource:
        return source


def train(
    data: Dataset,
    preset: str = "default",
    config: ConfigSource = None,
    seed: int = 0,
    jobs: int | None = None,
    *,
    validation: Dataset | None = None,
    progress: bool | None = None,
) -> Detector:
    """Train a detector for every class that has objects in the data.

    Args:
        config: a mapping or a TOML file, laid over the preset.
        seed: the same seed gives the same model, with any number of jobs.
        jobs: how many threads to use; None for every usable core.
        validation: other images on which to learn latent groups, scores and thresholds.
        progress: whether to draw bars on stderr; None to draw them in a terminal or notebook.
    """
    resolved = resolve_config(preset, config)
    if not (isinstance(seed, int) and seed >= 0):
        raise ConfigError(f"the seed must be a whole number from 0, not {seed!r}")
    context = Context(seed, jobs, progress)
    for dataset in (data, validation) if validation is not None else (data,):
        if not isinstance(dataset, Dataset):
            raise DataError(f"train takes a Dataset, such as load_dataset returns, not {dataset!r}")
        require_usable(dataset)
    return Detector(without_ledger(fit_model(data, validation, resolved, context)))


def stage_settings(config: Config, stage: str) -> dict[str, Any]:
    """Every setting that the model after a stage depends on."""
    values, names = unstructure(config), list(STAGES)
    keys = [key for name in names[: names.index(stage) + 1] for key in STAGES[name]]
    if config.patches.hard_rounds or config.objects.partly_labelled:  # these run the detector
        keys += ["voting", "refining_images"]
    return {key: values[key] for key in keys} | {"gate": config.voting.gate}


def fit_model(
    data: Dataset,
    validation: Dataset | None,
    config: Config,
    context: Context,
    store: StageStore = _NoStore(),  # noqa: B008 - it has no state
    until: str = "scoring",
) -> Model:
    """The model after the stage `until`, with the ledger that later stages need."""
    with blame(config.latent):
        config.latent.check(data)
    # These load BLAS libraries of their own, which can only be limited once they are loaded.
    import scipy.linalg  # noqa: F401

    with tempfile.TemporaryDirectory(prefix="houghkit-") as scratch, single_threaded_blas():
        course = Course.plan(data, validation, config, context, Path(scratch))

        def after(stage: str) -> Model:
            model = store.model(stage, stage_settings(config, stage), lambda: fit(stage))
            return attrs.evolve(model, config=course.config)

        def fit(stage: str) -> Model:
            if stage == "codebook":
                return fit_codebooks(course)
            model = after(list(STAGES)[list(STAGES).index(stage) - 1])
            known = ignoring(course, model.suspects)
            if stage == "potentials":
                return fit_potentials(known, model)
            if stage == "scoring":
                return fit_scoring(known, model)
            settings = stage_settings(config, stage) | {"latent": None}
            return fit_latent(
                known, model, store.hypotheses(settings, HypothesisSource(known, model))
            )

        return after(until)
