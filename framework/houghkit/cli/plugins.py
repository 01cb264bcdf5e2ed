"""`houghkit plugins`."""

import json
import shlex
from pathlib import Path

import attrs
import click

from houghkit.cli.options import PATH, json_option
from houghkit.cli.printing import counted, note, print_json, say
from houghkit.components.catalogue import catalogue
from houghkit.components.registry import KINDS, registry
from houghkit.testing.conformance import checks_for, components_named
from houghkit.testing.scaffold import new_plugin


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


@plugins.command()
@click.argument("name")
@click.option("--kind", type=click.Choice(list(KINDS)), required=True)
@click.option("-o", "--output", type=PATH, metavar="DIR", help="Its root. Default: ./NAME.")
def new(name: str, kind: str, output: Path | None) -> None:
    """Write an installable package with a small working component called NAME."""
    folder = output or Path(name)
    for path in new_plugin(name, kind, folder):
        say(path)
    root = shlex.quote(str(folder.absolute()))
    note(f"Install and check it:\n  pip install -e {root}\n  houghkit plugins check {name}")


@plugins.command()
@click.argument("name")
@click.option("--kind", type=click.Choice(list(KINDS)), help="Default: each kind with a NAME.")
@click.option("--set", "settings", multiple=True, metavar="FIELD=VALUE", help="Change a field.")
@click.option("--example", type=PATH, metavar="DATA", help="For a format: a dataset in it.")
@click.option("--split", metavar="NAME", help="The part of that dataset to read.")
def check(
    name: str, kind: str | None, settings: tuple[str, ...], example: Path | None, split: str | None
) -> int:
    """Check that the component NAME keeps the contract of its kind."""
    failed = 0
    for component in components_named(name, kind, settings):
        checks = checks_for(component, example, split)
        failures = 0
        for one in checks:
            failure = one.failure()
            say(f"FAILED {failure}" if failure else f"ok     {one}")
            failures += failure is not None
        say(f"{component} passed {len(checks) - failures} of {counted(len(checks), 'check')}")
        if component.kind == "format" and example is None:
            note("Reading was not checked: give a dataset in this format with --example.")
        failed += failures
    return int(failed > 0)
