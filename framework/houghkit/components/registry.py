"""Finds components by kind and name."""

import difflib
import functools
from collections.abc import Iterable
from importlib import metadata
from typing import Any, TypeVar

import attrs
import pluggy

from houghkit.components import hooks
from houghkit.components.base import API_VERSION, Component
from houghkit.components.codebook import Codebook
from houghkit.components.evaluator import Evaluator
from houghkit.components.features import Features
from houghkit.components.format import Format
from houghkit.components.latent import Latent
from houghkit.components.potential import Potential
from houghkit.components.refiner import Refiner
from houghkit.errors import ConfigError, PluginError

ComponentClass = TypeVar("ComponentClass", bound=type[Component])

KINDS: dict[str, type[Component]] = {
    interface.kind: interface
    for interface in (Features, Codebook, Potential, Latent, Refiner, Evaluator, Format)
}


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: its nearest match, or else every choice."""
    choices = sorted(choices)
    if nearest := difflib.get_close_matches(word.lower(), choices, n=1):
        return f"did you mean '{nearest[0]}'?"
    return f"the choices are: {', '.join(choices)}" if choices else "there are none"


@attrs.define
class Registry:
    """Component classes, and the packages that they came from.

    Attributes:
        claims: (kind, name) -> package -> class. More than one package is a conflict.
        failures: package -> why one of its entry points could not be loaded.
    """

    claims: dict[tuple[str, str], dict[str, type[Component]]] = attrs.field(factory=dict)
    failures: dict[str, str] = attrs.field(factory=dict)

    @classmethod
    def discover(cls) -> "Registry":
        """Load the entry points one by one, so that a broken plugin harms no other."""
        found = cls()
        for entry_point in metadata.entry_points(group="houghkit"):
            package = entry_point.dist.name if entry_point.dist else entry_point.name
            try:
                found.add_plugin(entry_point.load(), package)
            except (Exception, SystemExit) as error:
                found.failures[package] = f"{type(error).__name__}: {error}"
        return found

    def add_plugin(self, plugin: object, package: str) -> None:
        manager = pluggy.PluginManager("houghkit")
        manager.add_hookspecs(hooks)
        manager.register(plugin)
        manager.check_pending()
        offered = manager.hook.houghkit_components()
        if not offered:
            raise PluginError("it has no houghkit_components function marked with @hookimpl")
        for component in offered[0]:
            self.add(component, package)

    def add(self, component: Any, package: str) -> None:
        if set(KINDS.values()).isdisjoint(getattr(component, "__mro__", ())):
            interfaces = ", ".join(interface.__name__ for interface in KINDS.values())
            raise PluginError(f"{component!r} must be a subclass of one of {interfaces}")
        if not isinstance(getattr(component, "name", None), str):
            raise PluginError(f"{component.__name__} needs a class variable `name`")
        if component.api_version != API_VERSION:
            raise PluginError(
                f"'{component.name}' was written for plugin API {component.api_version}, "
                f"and this houghkit has {API_VERSION}"
            )
        self.claims.setdefault((component.kind, component.name), {})[package] = component

    def names(self, kind: str) -> list[str]:
        return sorted(name for claimed_kind, name in self.claims if claimed_kind == kind)

    def get(self, interface: ComponentClass, name: str) -> ComponentClass:
        """The class registered under `name` for an interface such as `Codebook`."""
        kind = interface.kind
        packages = self.claims.get((kind, name), {})
        if len(packages) > 1:
            raise PluginError(
                f"the {kind} '{name}' is claimed by both {' and '.join(sorted(packages))}; "
                "uninstall or rename one"
            )
        if not packages:
            advice = suggest(name, self.names(kind))
            raise ConfigError(f"unknown {kind} '{name}'; {advice}{self.broken()}")
        return next(iter(packages.values()))  # type: ignore[return-value]

    def broken(self) -> str:
        """The end of a message about an unknown name: the plugins that might have had it."""
        return "".join(
            f"\nThe plugin {package} failed to load: {reason}"
            for package, reason in self.failures.items()
        )


@functools.cache
def registry() -> Registry:
    """The components of every installed plugin, and those passed to `register`."""
    return Registry.discover()


def register(component: ComponentClass) -> ComponentClass:
    """A class decorator that makes a component from a script or notebook known by its name."""
    registry().add(component, component.__module__)
    return component
