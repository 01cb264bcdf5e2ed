"""Checks a whole study, and lays out its runs, before anything is trained."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import attrs

from houghkit.components import Context
from houghkit.components.base import blame
from houghkit.components.structuring import structure
from houghkit.data import Dataset
from houghkit.data.checks import require_usable
from houghkit.data.files import check_writable, output_paths
from houghkit.errors import ConfigError, DataError, HoughkitError
from houghkit.pipeline.config import Config
from houghkit.pipeline.evaluation import restrict
from houghkit.pipeline.inputs import require_held_out
from houghkit.pipeline.presets import overlay, parse_setting, preset_values, read_toml
from houghkit.studies.cache import Cache
from houghkit.studies.fingerprints import KnownData, code_version, digest
from houghkit.studies.runs import Run
from houghkit.studies.study_file import DataEntry, StudyFile, Variant, located

OUTPUTS = ("results.csv", "summary.csv", "summary.md", "curves.csv", "report.html")

_log = logging.getLogger("houghkit")


@attrs.frozen(eq=False)
class Plan:
    """A study that passed its checks.

    Attributes:
        test: its classes are those that can be both learned and scored.
        configs, config_files: one for each variant.
    """

    name: str
    folder: Path
    train: KnownData
    validation: KnownData | None
    test: KnownData
    variants: Sequence[Variant]
    configs: Sequence[Config]
    config_files: Sequence[Path]
    runs: Sequence[Run]
    resamples: int

    @property
    def cache(self) -> Cache:
        return Cache(self.folder / "cache")


class _Errors:
    """Gathers errors, so that one attempt shows them all, and each only once."""

    def __init__(self) -> None:
        self._places: dict[str, list[str]] = defaultdict(list)

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            yield
        except HoughkitError as error:
            self._places[str(error)].append(place)

    def raise_any(self, path: Path) -> None:
        lines = [
            f"{places[0]}{f' and {len(places) - 1} more' * (len(places) > 1)}: {reason}"
            for reason, places in self._places.items()
        ]
        if lines:
            listed = "".join("\n  " + line.replace("\n", "\n    ") for line in lines)
            raise ConfigError(f"{path} cannot be run:{listed}")


def plan_study(
    path: Path,
    folder: Path,
    settings: Sequence[str],
    context: Context,
    classes: Sequence[str] | None = None,
) -> Plan:
    """Raise one error that lists all that is wrong. `settings` change the base config."""
    errors, values, folder = _Errors(), read_toml(path), folder.absolute()
    if classes is not None:
        if not classes:
            raise ConfigError("--classes names no class")
        values["classes"] = list(classes)
    with errors.at("its keys"):
        study = structure(values, StudyFile)
        variants, base, inputs = study.expand(), study.config, [path]
        if isinstance(base, str):
            inputs.append(located(base, path.parent))
            base = read_toml(inputs[-1])
        changes = dict(map(parse_setting, settings))
    errors.raise_any(path)

    cache, data = Cache(folder / "cache"), dict[str, KnownData]()
    for role in ("train", "validation", "test"):
        if entry := getattr(study, role):
            inputs.append(located(entry.path, path.parent))
            with errors.at(role):
                loaded = _load(entry, path.parent, study.classes, data.get("train"), role)
                data[role] = known = KnownData.read(loaded, context)
                require_usable(loaded, _checked(known) not in cache, context.map)

    configs = []
    for variant in variants:
        with errors.at(f"variant '{variant.title}'"):
            values = preset_values(variant.preset)
            for layer in (base, changes, *variant.layers):
                values = overlay(values, layer)
            configs.append(config := structure(values, Config))
            if "train" in data:
                with blame(config.latent):
                    config.latent.check(data["train"].data)

    with errors.at("output"):
        for place in (folder, cache.folder, folder / "configs"):
            check_writable(place, folder=True)
        names = [Path(re.sub(r"[^\w.=+-]+", "_", v.title).strip("_") + ".toml") for v in variants]
        files = output_paths(folder / "configs", [cache.folder / name for name in names], ".toml")
        for output in (*(folder / name for name in OUTPUTS), *files):
            check_writable(output, inputs=inputs)
    errors.raise_any(path)

    for known in data.values():  # decoding every image need not be repeated on resuming
        cache.put(_checked(known), {})
    train, validation, test = data["train"], data.get("validation"), data["test"]
    seen = {*train.images, *(validation.images if validation else ())}
    if shared := sum(image in seen for image in test.images):
        _log.warning("%d of the %d test images are also learned from", shared, len(test.images))
    key = digest(train.key, validation and validation.key)
    runs = [
        Run(index, variant.title, config, seed, key)
        for index, (variant, config) in enumerate(zip(variants, configs, strict=True))
        for seed in study.seeds
    ]
    return Plan(
        path.stem, folder, train, validation, test, variants, configs, files, runs, study.resamples
    )


def _load(
    entry: DataEntry, folder: Path, classes: Sequence[str], train: KnownData | None, role: str
) -> Dataset:
    data = entry.load(folder, classes)
    if role == "train" and classes:
        data = data.select_classes(classes)
    if not (present := _with_objects(data)):
        raise DataError("it has no objects: every box is missing or ignored")
    if role == "train" and (absent := [name for name in classes if name not in present]):
        raise DataError(f"it has no objects of {', '.join(absent)}")
    if train is None:
        return data
    if role == "validation":
        require_held_out(data, train.data)
    learned = _with_objects(train.data)
    if not (shared := [name for name in present if name in learned]):
        raise DataError(f"it has no objects of the trained classes, {', '.join(learned)}")
    return restrict(data, shared) if role == "test" else data


def _with_objects(data: Dataset) -> list[str]:
    found = {name for s in data for name in s.boxes.labels[~s.boxes.ignore].tolist()}
    return [name for name in data.classes if name in found]


def _checked(known: KnownData) -> str:
    return f"checked-{digest(known.images, code_version())}"
