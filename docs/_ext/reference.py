"""Directives that write the reference from the classes."""

import importlib
import inspect
import json
import math
import typing

import attrs
from sphinx.util.docutils import SphinxDirective

from houghkit.components.catalogue import _attributes, _default, catalogue
from houghkit.components.registry import KINDS, registry
from houghkit.pipeline.config import Config


def prose(cls):
    return inspect.getdoc(cls).partition("\nAttributes:")[0]


def allowed(field):
    """The range that `bounded` gave a field, or its choices."""
    check = field.validator
    limits = inspect.getclosurevars(check).nonlocals if inspect.isfunction(check) else {}
    if "low" not in limits:
        return ", ".join(f"`{c}`" for c in typing.get_args(field.type) if isinstance(c, str))
    low, high = limits["low"], limits["high"]
    return f"from {low:,}" if high == math.inf else f"{low:,} to {high:,}"


def field_table(cls, fields):
    purposes, rows = {}, []
    for base in reversed(cls.__mro__):
        purposes |= _attributes(base)
    for field in fields:
        default = _default(field.default)
        shown = "none" if default is None else f"`{json.dumps(default)}`"
        cells = f"`{field.name}`", shown, allowed(field), purposes.get(field.name, "")
        rows.append(f"| {' | '.join(cells)} |")
    header = ["| field | default | range | meaning |", "| --- | --- | --- | --- |"]
    return "\n".join(header + rows) if rows else ""


class Generated(SphinxDirective):
    def run(self):
        return self.parse_text_to_nodes("\n\n".join(self.blocks()), allow_section_headings=True)


class ConfigReference(Generated):
    def blocks(self):
        fields = attrs.fields(Config)
        yield "## Top-level settings"
        yield field_table(Config, [f for f in fields if f.type in (bool, int, float, str)])
        for section in fields:
            if attrs.has(type(section.default)):
                yield f"## [{section.name}]"
                yield prose(section.type)
                yield field_table(section.type, attrs.fields(section.type))


class ComponentReference(Generated):
    def blocks(self):
        built_in = [e for e in catalogue(registry()).components if e.package == "houghkit"]
        for kind, interface in KINDS.items():
            yield f"## Kind: {kind}"
            yield prose(interface)
            for name in (entry.name for entry in built_in if entry.kind == kind):
                component = registry().get(interface, name)
                yield f"### {name}"
                yield prose(component)
                yield field_table(component, [f for f in attrs.fields(component) if f.init])


class PublicNames(Generated):
    """Documents everything in a module's `__all__`."""

    required_arguments = 1

    def blocks(self):
        module = importlib.import_module(self.arguments[0])
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(value) or inspect.isfunction(value):
                kind = "class" if inspect.isclass(value) else "function"
                yield f"```{{eval-rst}}\n.. auto{kind}:: {path}\n```"


def setup(app):
    app.add_directive("config-reference", ConfigReference)
    app.add_directive("component-reference", ComponentReference)
    app.add_directive("public-names", PublicNames)
    return {"parallel_read_safe": True}
