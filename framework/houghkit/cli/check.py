"""`houghkit check`."""

from pathlib import Path
from typing import Any

import attrs
import click

from houghkit.cli.options import PATH, data_options, jobs_option, json_option
from houghkit.cli.printing import counted, print_json, print_table, say
from houghkit.components import Context
from houghkit.data import check_dataset, summarise
from houghkit.pipeline.datasets import load_dataset
from houghkit.pipeline.inputs import image_mapper


@click.command()
@click.argument("path", metavar="DATA", type=PATH)
@data_options
@json_option
@jobs_option
def check(path: Path, as_json: bool, jobs: int | None, **reading: Any) -> int:
    """List every problem in DATA, and summarise its classes and sizes.

    It decodes every image. The exit status is 1 if there is an error, and 0 for mere warnings.
    """
    data = load_dataset(path, **reading)
    problems = check_dataset(data, True, image_mapper(Context(jobs=jobs, progress=None)))
    summary, errors = summarise(data), sum(problem.severity == "error" for problem in problems)
    if as_json:
        print_json(attrs.asdict(summary) | {"problems": [p.as_json() for p in problems]})
        return int(errors > 0)
    say(
        f"{counted(summary.images, 'image')}, {summary.negatives} without objects; "
        f"width {_spread(summary.widths)}, height {_spread(summary.heights)}\n"
    )
    print_table(
        ("class", "objects", "ignored", "images", "width", "height"),
        [
            (c.name, c.objects, c.ignored, c.images, _spread(c.widths), _spread(c.heights))
            for c in summary.classes
        ],
    )
    say()
    for problem in problems:
        say(f"{problem.severity}: {problem}")
    say(f"{counted(errors, 'error')}, {counted(len(problems) - errors, 'warning')}")
    return int(errors > 0)


def _spread(sizes: tuple[float, ...] | None) -> str:
    if sizes is None:
        return "-"
    least, median, most = sizes
    return f"{least:g}" if least == most else f"{least:g} to {most:g} (median {median:g})"
