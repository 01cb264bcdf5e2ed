"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


class _PathType(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":  # an unset shell variable must not mean the current folder
            self.fail("the path is empty", param, ctx)
        return super().convert(value, param, ctx)


#: Whoever opens a path says what is wrong with it.
PATH = _PathType(path_type=Path, readable=False)

jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many threads to use. Default: every usable core.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

_DATA_OPTIONS = (
    click.option("--split", metavar="NAME", help="The part of the data to read."),
    click.option("--images", type=PATH, metavar="DIR", help="The images' folder."),
    click.option("--format", metavar="NAME", help="The labels' format. Default: recognised."),
    click.option(
        "--orientation",
        type=click.Choice(["auto", "upright", "unrotated"]),
        default="auto",
        help="The picture that the boxes were drawn on, where EXIF turns it.",
    ),
)


def data_options(command: Command) -> Command:
    """Add the keywords of `load_dataset`, which the command collects as `**reading`."""
    for option in reversed(_DATA_OPTIONS):
        command = option(command)
    return command


def search_options(command: Command) -> Command:
    """Add `min_score` and `scale`, as `Detector.detect` takes them."""
    min_score = click.option(
        "--min-score",
        type=click.FloatRange(0, 1),
        metavar="X",
        help="The lowest score to report; 0 for all. Default: each class's learned threshold.",
    )
    scale = click.option(
        "--scale", default=1.0, metavar="X", help="Search as if the images were resized by this."
    )
    return min_score(scale(command))


def _names(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


classes_option = click.option(
    "--classes", metavar="A,B", callback=_names, help="Use only these classes."
)
