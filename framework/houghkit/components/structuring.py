"""Strict conversion between TOML values and attrs classes, components among them."""

import functools
import math
import typing
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import attrs
import cattrs
from cattrs.gen import make_dict_structure_fn

from houghkit.components.base import Component
from houghkit.components.registry import registry, suggest
from houghkit.errors import ConfigError

Target = TypeVar("Target")

_SCALARS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def structure(value: Any, target: type[Target], key: str = "") -> Target:
    """Build `target` from plain values; an error names each dotted key that is wrong.

    A component is given as a table with a `name`, or as its name alone.
    """
    try:
        return _converter.structure(value, target)
    except (cattrs.BaseValidationError, ValueError) as error:
        problems = []
        for line in cattrs.transform_error(error, key, _explain):
            reason, _, path = line.rpartition(" @ ")
            problems.append(f"{path.lstrip('.')}: {reason}" if path else reason)
        raise ConfigError("\n".join(problems)) from None


def unstructure(value: Any) -> Any:
    """The plain values that `structure` turns back into `value`. TOML has no None: omit it."""
    if attrs.has(type(value)):
        name = {"name": value.name} if isinstance(value, Component) else {}
        fields = {f.name: getattr(value, f.name) for f in attrs.fields(type(value)) if f.init}
        return name | unstructure(fields)
    if isinstance(value, Mapping):
        return {key: unstructure(item) for key, item in value.items() if item is not None}
    if isinstance(value, tuple | list):
        return [unstructure(item) for item in value]
    return _converter.unstructure(value)


def bounded(default: Any, low: float, high: float = math.inf) -> Any:
    """An attrs field whose value, unless it is None, must lie in `low..high`."""

    def check(_: object, field: "attrs.Attribute[Any]", value: Any) -> None:
        if value is not None and not low <= value <= high:
            wanted = f"at least {low}" if high == math.inf else f"between {low} and {high}"
            raise ValueError(f"'{field.name}' must be {wanted}, not {value}")

    return attrs.field(default=default, validator=check)


def _explain(error: BaseException, _: object) -> str:
    if isinstance(error, cattrs.ForbiddenExtraKeysError):
        known = attrs.fields_dict(error.cl)
        unknown = sorted(map(str, error.extra_fields))
        return "; ".join(f"unknown key '{key}'; {suggest(key, known)}" for key in unknown)
    if isinstance(error, KeyError):
        return f"{error} is missing"
    return str(error.args[0] if error.args else error)


def _expect(holds: bool, wanted: str, value: Any) -> None:
    if not holds:
        raise ValueError(f"must be {wanted}, not {value!r}")


def _scalar(value: Any, target: type) -> Any:
    if getattr(value, "shape", None) == ():  # a NumPy scalar
        value = value.item()
    _expect(
        type(value) in ((int, float) if target is float else (target,)), _SCALARS[target], value
    )
    _expect(target not in (int, float) or abs(value) < 2**63, "finite", value)
    return target(value)


def _choice(value: Any, target: Any) -> Any:
    choices = typing.get_args(target)
    _expect(value in choices, f"one of {', '.join(map(repr, choices))}", value)
    return value


def _sequence(target: Any) -> Callable[[Any, Any], Any]:
    convert = _plain.get_structure_hook(target)

    def hook(value: Any, _: Any) -> Any:
        _expect(isinstance(value, list | tuple), "a list", value)
        return convert(value, target)

    return hook


def _table(value: Any, target: Any) -> Any:
    if isinstance(value, target):
        return value
    is_component = Component in target.__mro__
    if is_component and isinstance(value, str):
        value = {"name": value}
    _expect(isinstance(value, Mapping), "a table", value)
    fields = dict(value)
    if is_component:
        _expect("name" in fields, "a table with a 'name'", value)
        target = registry().get(target, _scalar(fields.pop("name"), str))
    return _fields_hook(target)(fields, target)


@functools.cache
def _fields_hook(target: type) -> Callable[[Any, Any], Any]:
    return make_dict_structure_fn(target, _converter, _cattrs_forbid_extra_keys=True)


def _has_origin(*origins: Any) -> Callable[[Any], bool]:
    return lambda target: typing.get_origin(target) in origins


def _strict_converter() -> cattrs.Converter:
    converter = cattrs.Converter()
    converter.register_structure_hook_func(attrs.has, _table)
    converter.register_structure_hook_func(_has_origin(typing.Literal), _choice)
    for scalar in _SCALARS:
        converter.register_structure_hook(scalar, _scalar)
    return converter


# cattrs would take a string or a table for a list of its letters or keys.
_plain, _converter = _strict_converter(), _strict_converter()
_converter.register_structure_hook_factory(_has_origin(tuple, list), _sequence)
