"""Each kind's contract, as checks that any component can be put through.

A rule is a function of a `Subject`. Its name names the check, and its docstring tells the
author of a component that fails it what to change.
"""

import inspect
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import attrs

from houghkit.components import Component
from houghkit.components.base import blame
from houghkit.components.registry import KINDS, registry, suggest
from houghkit.components.structuring import structure
from houghkit.errors import ConfigError, HoughkitError, PluginError
from houghkit.pipeline.blas import single_threaded_blas
from houghkit.pipeline.presets import overlay, parse_setting
from houghkit.testing.conformance import (
    codebook,
    common,
    evaluator,
    features,
    format,
    latent,
    potential,
    refiner,
)
from houghkit.testing.conformance.subject import Subject

Rule = Callable[[Subject[Any]], None]

_RULES: dict[str, tuple[Rule, ...]] = {
    "features": (*features.RULES, *common.IN_A_MODEL),
    "codebook": (*codebook.RULES, *common.IN_A_MODEL),
    "potential": (*potential.RULES, *common.IN_A_MODEL),
    "latent": (*latent.RULES, *common.IN_A_MODEL),
    "refiner": (*refiner.RULES, *common.IN_A_MODEL),
    "evaluator": evaluator.RULES,
    "format": format.RULES,
}


@attrs.frozen(eq=False)
class Check:
    """One rule for one component. Calling it raises `PluginError` if the rule is broken."""

    subject: Subject[Any]
    rule: Rule

    def __str__(self) -> str:
        return self.rule.__name__.replace("_", " ")

    def __call__(self) -> None:
        component = self.subject.component
        try:
            with self.subject.registered(), single_threaded_blas(), blame(component):
                self.rule(self.subject)
        except HoughkitError as error:
            advice = " ".join((inspect.getdoc(self.rule) or "").split())
            reason = str(error) if str(component) in str(error) else f"{component}: {error}"
            raise PluginError(f"{self}: {reason}\n  {advice}") from error

    def failure(self) -> PluginError | None:
        try:
            self()
        except PluginError as error:
            return error
        return None


def checks_for(
    component: Component | type[Component],
    example: str | os.PathLike[str] | None = None,
    split: str | None = None,
) -> list[Check]:
    """The checks of the component's kind, to parametrise a test with. None has run yet.

    Args:
        component: an instance, or a class, which gets its defaults. It need not be registered.
        example, split: for a format, a dataset in it. Without one, reading is not checked.
    """
    subject = Subject.of(component, None if example is None else Path(example), split)
    rules: tuple[Rule, ...] = (common.config_round_trip, *_RULES[subject.component.kind])
    if subject.component.kind == "format" and example is not None:
        rules += format.WITH_AN_EXAMPLE
    return [Check(subject, rule) for rule in rules]


def check_component(
    component: Component | type[Component],
    example: str | os.PathLike[str] | None = None,
    split: str | None = None,
) -> None:
    """Run all of `checks_for`, and raise a `PluginError` that lists each failure."""
    outcomes = [check.failure() for check in checks_for(component, example, split)]
    if failures := [failure for failure in outcomes if failure]:
        raise PluginError("\n".join(map(str, failures))) from failures[0]


def components_named(name: str, kind: str | None, settings: Iterable[str]) -> list[Component]:
    """The installed components of that name, with `field=value` settings."""
    known = [key for key in registry().claims if kind in (None, key[0])]
    kinds = [own_kind for own_kind, own_name in known if own_name == name]
    if not kinds:
        advice = suggest(name, {own_name for _, own_name in known})
        raise ConfigError(f"unknown {kind or 'component'} '{name}'; {advice}{registry().broken()}")
    values = overlay({"name": name}, dict(map(parse_setting, settings)))
    try:
        return [structure(values, KINDS[own_kind], own_kind) for own_kind in kinds]
    except TypeError as error:  # it is abstract, or a field's type is unknown
        raise PluginError(f"'{name}' cannot be built: {error}") from error
