"""Warns of any dotted name in the pages' inline code that no longer exists.

That covers Python names under `houghkit` and `houghkit_plugins`, and config keys.
"""

import pkgutil
import re

import attrs
from docutils import nodes
from sphinx.util import logging

from houghkit.components.catalogue import catalogue
from houghkit.components.registry import registry
from houghkit.pipeline.config import Config

FILE_SUFFIXES = {"csv", "html", "json", "md", "py", "toml"}


def config_keys():
    keys = {
        f"{section.name}.{field.name}"
        for section in attrs.fields(Config)
        if attrs.has(type(section.default))
        for field in attrs.fields(section.type)
    }
    for entry in catalogue(registry()).components:
        listed = f"{entry.kind}s" in attrs.fields_dict(Config)
        prefix = f"{entry.kind}s.{entry.name}" if listed else entry.kind
        keys |= {f"{prefix}.{name}" for name in ("name", *(f.name for f in entry.fields))}
    return keys


def is_stale(name, keys):
    first, *_, last = name.split(".")
    if first in ("houghkit", "houghkit_plugins"):
        try:
            pkgutil.resolve_name(name)
        except (AttributeError, ImportError):
            return True
    return first in attrs.fields_dict(Config) and last not in FILE_SUFFIXES and name not in keys


def check_names(app, doctree):
    keys = config_keys()
    for node in doctree.findall(nodes.literal):
        name = re.match(r"([\w-]+(?:\.[\w-]+)+)($|\(| ?=)", node.astext())
        # Docstrings speak of their own arguments, such as `hypotheses.votes`.
        if name and str(node.source).endswith(".md") and is_stale(name[1], keys):
            logging.getLogger(__name__).warning("%s does not exist", name[1], location=node)


def setup(app):
    app.connect("doctree-read", check_names)
    return {"parallel_read_safe": True}
