from importlib import metadata
from types import SimpleNamespace

import pytest

from houghkit.components import Features, hookimpl
from houghkit.components.registry import Registry
from houghkit.errors import ConfigError, PluginError
from houghkit_plugins.features.channels import Channels


def offering(*components):
    class Plugin:
        @hookimpl
        def houghkit_components(self):
            return components

    return Plugin


def discover(monkeypatch, **loaders):
    points = [SimpleNamespace(name=name, dist=None, load=load) for name, load in loaders.items()]
    monkeypatch.setattr(metadata, "entry_points", lambda group: points)
    return Registry.discover()


@pytest.mark.parametrize(
    ("load", "reason"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: __import__("sys").exit(3), "SystemExit"),
        (object, "houghkit_components"),
        (offering(dict), "subclass"),
        (offering(Features), "`name`"),
        (offering(type("Future", (Channels,), {"api_version": 99})), "API 99"),
    ],
)
def test_a_broken_plugin_is_named_and_harms_no_other(monkeypatch, load, reason):
    found = discover(monkeypatch, broken=load, sound=offering(Channels))
    assert found.get(Features, "channels") is Channels
    with pytest.raises(ConfigError, match=f"plugin broken failed to load: .*{reason}"):
        found.get(Features, "its-own")


def test_a_name_claimed_twice_names_both_packages(monkeypatch):
    found = discover(monkeypatch, one=offering(Channels), two=offering(Channels))
    with pytest.raises(PluginError, match="both one and two"):
        found.get(Features, "channels")
