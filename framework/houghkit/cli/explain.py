"""`houghkit explain`."""

from pathlib import Path
from typing import Any

import click

from houghkit.cli.options import PATH, data_options, jobs_option, search_options
from houghkit.cli.printing import counted, note
from houghkit.pipeline.datasets import load_dataset
from houghkit.pipeline.detector import load
from houghkit.report import explanation_page
from houghkit.report.pages import check_page_path


@click.command()
@click.argument("model", type=PATH)
@click.argument("image", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="FILE.html", required=True, help="The page.")
@search_options
@click.option(
    "--data", "path", type=PATH, metavar="DATA", help="The training data, to picture its examples."
)
@data_options
@jobs_option
def explain(
    model: Path,
    image: Path,
    output: Path,
    min_score: float | None,
    scale: float,
    path: Path | None,
    jobs: int | None,
    **reading: Any,
) -> None:
    """Write a page that traces each detection in IMAGE to its patches and training examples."""
    if path is None and (stray := [key for key in ("split", "images", "format") if reading[key]]):
        raise click.UsageError(f"--{stray[0]} needs --data")
    check_page_path(output, [model])
    detector = load(model)
    data = None if path is None else load_dataset(path, **reading)
    why = explanation_page.explain(detector, image, output, min_score, jobs, scale=scale, data=data)
    note(f"Wrote {output}, with {counted(len(why.detections), 'detection')}.")
