"""What each component is for and how it is set, read from its class."""

import inspect
import re
from typing import Any

import attrs

from houghkit.components.base import Component
from houghkit.components.registry import KINDS, Registry
from houghkit.components.structuring import unstructure


@attrs.frozen
class Field:
    """One setting. Its default is None if it is required, or depends on another."""

    name: str
    default: Any
    required: bool
    purpose: str


@attrs.frozen
class Entry:
    kind: str
    name: str
    package: str
    purpose: str
    fields: tuple[Field, ...]


@attrs.frozen
class Conflict:
    kind: str
    name: str
    packages: tuple[str, ...]


@attrs.frozen
class Catalogue:
    """A registry's content; `attrs.asdict` makes it JSON.

    Attributes:
        failures: package -> why it could not be loaded.
    """

    components: tuple[Entry, ...]
    conflicts: tuple[Conflict, ...]
    failures: dict[str, str]


def catalogue(registry: Registry) -> Catalogue:
    entries, conflicts = [], []
    for kind in KINDS:
        for name in registry.names(kind):
            claims = registry.claims[kind, name]
            entries += [describe(component, package) for package, component in claims.items()]
            if len(claims) > 1:
                conflicts.append(Conflict(kind, name, tuple(sorted(claims))))
    return Catalogue(tuple(entries), tuple(conflicts), dict(registry.failures))


def describe(component: type[Component], package: str) -> Entry:
    purposes: dict[str, str] = {}
    for base in reversed(component.__mro__):
        purposes |= _attributes(base)
    fields = tuple(
        Field(f.name, _default(f.default), f.default is attrs.NOTHING, purposes.get(f.name, ""))
        for f in attrs.fields(component)
        if f.init
    )
    purpose = " ".join(_docstring(component).partition("\n\n")[0].split())
    return Entry(component.kind, component.name, package, purpose, fields)


def _docstring(cls: type) -> str:
    return inspect.cleandoc(cls.__doc__ or "")


def _attributes(cls: type) -> dict[str, str]:
    section = re.search(r"^Attributes:\n((?: .*\n?)+)", _docstring(cls), re.MULTILINE)
    items = re.findall(r"^( +)([\w, ]+):(.*(?:\n\1 .*)*)", section[1] if section else "", re.M)
    return {n.strip(): " ".join(text.split()) for _, names, text in items for n in names.split(",")}


def _default(default: Any) -> Any:
    if hasattr(default, "factory"):
        default = None if default.takes_self else default.factory()
    return None if default is attrs.NOTHING else unstructure(default)
