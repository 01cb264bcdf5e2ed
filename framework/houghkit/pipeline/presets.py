"""From a preset, a config file and single settings to a checked `Config`."""

import tomllib
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import attrs

from houghkit.components.registry import suggest
from houghkit.components.structuring import structure, unstructure
from houghkit.errors import ConfigError
from houghkit.pipeline.config import Config

ConfigSource: TypeAlias = Config | Mapping[str, Any] | str | PathLike[str] | None

PRESETS = Path(__file__).with_name("presets")
MAX_CONFIG_BYTES = 1_000_000


def resolve_config(
    preset: str = "default", config: ConfigSource = None, settings: Iterable[str] = ()
) -> Config:
    """Lay a config (a mapping or a TOML file), then `key=value` settings, over a preset."""
    if isinstance(config, Config):
        values = unstructure(config)
    elif isinstance(config, str | PathLike):
        values = overlay(preset_values(preset), read_toml(Path(config)))
    else:
        values = overlay(preset_values(preset), config or {})
    return structure(overlay(values, dict(map(parse_setting, settings))), Config)


def preset_values(name: str) -> dict[str, Any]:
    names = [path.stem for path in PRESETS.glob("*.toml")]
    if name not in names:
        raise ConfigError(f"unknown preset '{name}'; {suggest(str(name), names)}")
    values = read_toml(PRESETS / f"{name}.toml")
    base = values.pop("extends", None)
    return overlay(preset_values(base), values) if base else values


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise ValueError(f"it is larger than {MAX_CONFIG_BYTES:,} bytes")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"cannot read {path} as TOML in UTF-8: {error}") from error


def overlay(base: Any, layer: Any, path: str = "") -> Any:
    """`base` with the values of `layer`, whose keys may be dotted.

    Tables are merged and lists replaced. A key picks from a list by index or by name. Naming
    another component drops the fields of the one before.
    """
    if attrs.has(type(layer)):
        return unstructure(layer)
    if isinstance(base, Mapping) and "name" in base and isinstance(layer, str):
        layer = {"name": layer}
    if not isinstance(layer, Mapping):
        return layer
    layer = _nested(layer)
    if isinstance(base, list | tuple):
        return _overlay_items(list(base), layer, path)
    if isinstance(base, str):
        base = {"name": base}
    same = isinstance(base, Mapping) and layer.get("name", base.get("name")) == base.get("name")
    merged = dict(base) if same else {}
    for key, value in layer.items():
        merged[key] = overlay(merged.get(key), value, f"{path}{key}.")
    return merged


def _nested(layer: Mapping[str, Any]) -> dict[str, Any]:
    """The same table, with the first dot of each key turned into a level of nesting."""
    nested = {key: value for key, value in layer.items() if "." not in str(key)}
    for key, value in layer.items():
        first, dot, rest = str(key).partition(".")
        if dot:
            whole = nested.get(first, {})
            if isinstance(whole, Mapping):
                nested[first] = {**whole, rest: value}
            else:
                nested[first] = overlay(overlay(None, whole), {rest: value}, f"{first}.")
    return nested


def _overlay_items(items: list[Any], layer: Mapping[str, Any], path: str) -> list[Any]:
    names = [item.get("name") if isinstance(item, Mapping) else item for item in items]
    places = {str(key): i for keys in (names, range(len(items))) for i, key in enumerate(keys)}
    for key, value in layer.items():
        if key not in places:
            raise ConfigError(
                f"{path[:-1]} is a list with no item '{key}': give the whole list, as in "
                f'[[{path[:-1]}]] or {path[:-1]}=[{{name="..."}}]'
            )
        items[places[key]] = overlay(items[places[key]], value, f"{path}{key}.")
    return items


def parse_setting(setting: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in setting.partition("="))
    if not (key and equals):
        raise ConfigError(f"a setting must read key=value, not '{setting}'")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return key, text  # a word needs no quotes
