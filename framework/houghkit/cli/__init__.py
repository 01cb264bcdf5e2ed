"""The command line: one file per command, imported only when that command runs."""

import importlib
import io
import sys
from collections.abc import Sequence

import click

from houghkit.cli.interrupts import interruptible
from houghkit.cli.printing import printable, warnings_on_stderr
from houghkit.errors import HoughkitError

#: Each command's summary. The command itself is the function NAME in houghkit.cli.NAME.
COMMANDS = {
    "demo": "Train and test a detector on generated scenes.",
    "check": "List a dataset's problems, classes and sizes.",
    "train": "Train a detector on labelled images.",
    "detect": "Find objects in images.",
    "evaluate": "Score a model, or a file of detections.",
    "explain": "Show why a model finds what it does in an image.",
    "ablate": "Compare variants of a config, from a study file.",
    "plugins": "List, create and check components.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name
        )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="houghkit")
def houghkit() -> None:
    """Train object detectors on a CPU, by Hough voting."""


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        with warnings_on_stderr():
            return houghkit.main(arguments, "houghkit", standalone_mode=False) or 0
    except click.ClickException as error:
        failure = error
    except (HoughkitError, OSError) as error:
        failure = click.ClickException(str(error))
    except MemoryError:
        failure = click.ClickException("out of memory; fewer --jobs need less")
    message = io.StringIO()
    failure.show(message)
    click.echo(printable(message.getvalue(), lines=True), nl=False, err=True)
    return failure.exit_code


def main() -> None:
    """The `houghkit` program."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with interruptible():
        sys.exit(run())
