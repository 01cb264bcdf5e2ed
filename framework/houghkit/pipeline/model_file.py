"""The model file: an uncompressed NumPy .npz archive, with one member of JSON and no pickle.

The JSON holds the format version, the resolved config and the model's fields, where
{"$array": name} stands for another member. Zip's checksums cover every member.
"""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import attrs
import cattrs
import numpy as np

from houghkit.components import Fitted, Learner
from houghkit.components.structuring import structure, unstructure
from houghkit.data.arrays import Array
from houghkit.errors import ConfigError, ModelFileError, PluginError
from houghkit.pipeline.config import Config
from houghkit.pipeline.model import Model
from houghkit.pipeline.model_checks import check_model

FORMAT_VERSION = 1
MANIFEST = "houghkit"


def write_model(model: Model, file: BinaryIO) -> None:
    config, arrays = model.config, dict[str, Array]()
    fields = attrs.asdict(model, recurse=False) | {
        "config": unstructure(config),
        "heads": [
            attrs.asdict(head, recurse=False) | {"codebook": _state(config.codebook, head.codebook)}
            for head in model.heads
        ],
        "refiners": list(map(_state, config.refiners, model.refiners)),
    }
    manifest = json.dumps({"format_version": FORMAT_VERSION, **_extract_arrays(fields, arrays)})
    members: dict[str, Any] = {MANIFEST: np.frombuffer(manifest.encode(), np.uint8), **arrays}
    np.savez(file, **members)


def read_model(source: Path | BinaryIO) -> Model:
    name = source if isinstance(source, Path) else "the model"
    try:
        fields = _read_fields(source, name)
        try:
            config = structure(fields["config"], Config)
        except (ConfigError, PluginError) as error:
            raise ModelFileError(
                f"{name} needs a plugin that is missing here, or of another version: {error}"
            ) from error
        for head in fields["heads"]:
            head["codebook"] = _restore(config.codebook, head["codebook"], name)
        saved = zip(config.refiners, fields["refiners"], strict=False)
        fields["refiners"] = [_restore(refiner, state, name) for refiner, state in saved]
        model = _converter.structure(fields | {"config": config}, Model)
        check_model(model)
    except ModelFileError:
        raise
    except Exception as error:  # an altered file can fail anywhere, in any way
        if isinstance(error, OSError) and error.filename:
            raise ModelFileError(f"cannot read {name}: {error.strerror}") from error
        reason = (
            "; ".join(cattrs.transform_error(error))
            if isinstance(error, cattrs.BaseValidationError)
            else error
        )
        raise ModelFileError(f"{name} is damaged or was altered: {reason}") from error
    return model


def _read_fields(source: Path | BinaryIO, name: Path | str) -> dict[str, Any]:
    with source.open("rb") if isinstance(source, Path) else source as file:
        start = file.read(4)
        if not b"PK\x03\x04".startswith(start):
            raise ModelFileError(f"{name} is not a houghkit model file")
        if not zipfile.is_zipfile(file):
            raise ModelFileError(f"{name} is cut short; copy or train the model again")
        file.seek(0)
        with np.load(file, allow_pickle=False) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.zip.infolist()):
                raise ModelFileError(f"{name} is compressed, so it is altered or no model file")
            if archive.zip.testzip():
                raise ValueError("a checksum is wrong")
            if MANIFEST not in archive:
                raise ModelFileError(f"{name} is not a houghkit model file")
            manifest = json.loads(archive[MANIFEST].tobytes())
            if (version := manifest.pop("format_version")) > FORMAT_VERSION:
                raise ModelFileError(
                    f"{name} is from a newer release: it has format {version}, and this houghkit "
                    f"reads up to {FORMAT_VERSION}. Upgrade houghkit."
                )
            fields: dict[str, Any] = _insert_arrays(manifest, archive)
            return fields


def _state(component: Learner, fitted: Fitted) -> dict[str, Any]:
    try:
        json.dumps(_extract_arrays(fitted.state(), {}))
    except TypeError as error:
        raise PluginError(
            f"{component}: its state must be arrays and JSON values: {error}"
        ) from error
    return {"version": component.state_version, "state": fitted.state()}


def _restore(component: Learner, saved: Mapping[str, Any], name: Path | str) -> Fitted:
    state, version = saved["state"], saved["version"]
    if version > component.state_version:
        raise ModelFileError(f"{name} is from a newer release of the {component}; upgrade it")
    if version < component.state_version:
        try:
            state = component.migrate(state, version)
        except ValueError as error:
            raise ModelFileError(f"{name} is too old for the {component}: {error}") from error
    return component.fitted(**state)


def _extract_arrays(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.ndarray):
        if value.dtype.hasobject:
            raise TypeError("an array holds Python objects")
        arrays[name := str(len(arrays))] = value
        return {"$array": name}
    if attrs.has(type(value)):
        value = attrs.asdict(value, recurse=False)
    if isinstance(value, Mapping):
        return {key: _extract_arrays(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_extract_arrays(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _insert_arrays(value: Any, archive: Mapping[str, Array]) -> Any:
    if isinstance(value, dict):
        if "$array" in value:
            return np.require(archive[value["$array"]], requirements="C")
        return {key: _insert_arrays(item, archive) for key, item in value.items()}
    return [_insert_arrays(item, archive) for item in value] if isinstance(value, list) else value


def _already_built(value: Any, target: Any) -> Any:
    if not isinstance(value, np.ndarray | Config | Fitted):
        raise ValueError("an array is missing")
    return value


def _is_built_apart(target: Any) -> bool:
    classes = getattr(getattr(target, "__origin__", target), "__mro__", ())
    return not {np.ndarray, Config, Fitted}.isdisjoint(classes)


_converter = cattrs.Converter(forbid_extra_keys=True)
_converter.register_structure_hook_func(_is_built_apart, _already_built)
