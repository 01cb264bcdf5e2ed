"""`houghkit plugins`."""

import json

import attrs
import click

from houghkit.cli.options import json_option
from houghkit.cli.printing import print_json, say
from houghkit.components.catalogue import catalogue
from houghkit.components.registry import registry


@click.group()
def plugins() -> None:
    """List, create and check components."""


@plugins.command("list")
@json_option
def list_components(as_json: bool) -> None:
    """Show each component's package, purpose, fields and defaults."""
    listed = catalogue(registry())
    if as_json:
        print_json(attrs.asdict(listed))
        return
    for entry in listed.components:
        say(f"{entry.kind} {entry.name} ({entry.package})\n  {entry.purpose}")
        for field in entry.fields:
            default = "(unset)" if field.default is None else json.dumps(field.default, default=str)
            setting = f"{field.name} = {'(required)' if field.required else default}"
            say(f"    {setting:<26}  {field.purpose}".rstrip())
        say()
    for conflict in listed.conflicts:
        packages = " and ".join(conflict.packages)
        say(f"Conflict: the {conflict.kind} '{conflict.name}' is claimed by {packages}")
    for package, reason in listed.failures.items():
        say(f"Failed to load: {package}: {reason}")
