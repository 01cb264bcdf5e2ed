"""`houghkit detect`."""

from pathlib import Path
from typing import Any

import click

from houghkit.cli.options import PATH, data_options, jobs_option, scheduler_option, search_options
from houghkit.cli.printing import counted, note, print_table
from houghkit.components import Context
from houghkit.data import Detections, write_coco, write_counts, write_csv, write_labelme
from houghkit.data.files import check_writable
from houghkit.data.writers import labelme_paths
from houghkit.pipeline.batch import Request, Source, detect_images, path_of
from houghkit.pipeline.detector import load
from houghkit.pipeline.inputs import check_not_labels, gather_images
from houghkit.report import drawing_files


@click.command()
@click.argument("model", type=PATH)
@click.argument("paths", metavar="IMAGE_FOLDER_OR_DATA...", type=PATH, nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="FILE",
    help="Write COCO results (.json) or a table (.csv). Default: print a table.",
)
@click.option("--counts", type=PATH, metavar="FILE.csv", help="Write each image's counts.")
@click.option("--draw", type=PATH, metavar="DIR", help="Draw the detections on each image.")
@click.option("--labelme", type=PATH, metavar="DIR", help="Write LabelMe files to correct.")
@search_options
@data_options
@scheduler_option
@jobs_option
def detect(
    model: Path,
    paths: tuple[Path, ...],
    output: Path | None,
    counts: Path | None,
    draw: Path | None,
    labelme: Path | None,
    min_score: float | None,
    scale: float,
    scheduler: str | None,
    jobs: int | None,
    **reading: Any,
) -> int:
    """Find objects in images, folders of images, or the images of datasets.

    An image that cannot be read is reported and left out, and the exit status is then 1.
    """
    _check_outputs(output, counts, [draw, labelme], [model, *paths])
    detector = load(model)
    inputs = gather_images(paths, reading, skip=drawing_files.drawings_in(draw) if draw else ())
    files = list(map(path_of, inputs.images))
    drawings = drawing_files.drawing_paths(draw, files) if draw else []
    if labelme:
        labelme_paths(labelme, files)

    for problem in inputs.errors:
        note(f"Error: {problem}")
    request = Request(min_score, scale, drawing_files.encode if draw else None)
    found: dict[int, Detections] = {}
    if scheduler:
        from houghkit.studies.remote_detection import detect_on_cluster

        outcomes = detect_on_cluster(scheduler, detector, inputs.images, request, jobs)
    else:
        context = Context(jobs=jobs, progress=None)
        outcomes = detect_images(detector, inputs.images, request, context)
    for index, outcome in outcomes:
        if outcome.found is None:
            note(f"Error: {outcome.error}")
            continue
        found[index] = outcome.found
        if draw:
            drawing_files.save(drawings[index], outcome.drawing)
    if not found:
        raise click.ClickException("no image could be searched, so nothing was written")

    results = [(inputs.images[index], found[index]) for index in sorted(found)]
    if output is None:
        _print_detections(results)
    elif output.suffix.lower() == ".csv":
        write_csv(output, results)
    else:
        write_coco(output, results, detector.classes, inputs.category_ids)
    if counts:
        write_counts(counts, results, detector.classes)
    if labelme:
        write_labelme(labelme, results)
    failed = len(files) - len(found) + len(inputs.errors)
    objects = counted(sum(map(len, found.values())), "object")
    errors = f", with {counted(failed, 'error')}" if failed else ""
    note(f"Found {objects} in {counted(len(found), 'image')}{errors}.")
    return int(failed > 0)


def _check_outputs(
    output: Path | None, counts: Path | None, folders: list[Path | None], inputs: list[Path]
) -> None:
    if output and output.suffix.lower() not in (".json", ".csv"):
        raise click.UsageError(f"-o {output} must end in .json or .csv")
    if output and counts and output.resolve() == counts.resolve():
        raise click.UsageError(f"-o and --counts both name {output}")
    for file in filter(None, [output, counts]):
        check_writable(file, inputs=inputs)
        check_not_labels(file)
    for folder in filter(None, folders):
        check_writable(folder, folder=True)


def _print_detections(results: list[tuple[Source, Detections]]) -> None:
    print_table(
        ("image", "label", "score", "xmin", "ymin", "xmax", "ymax"),
        [
            (path_of(image), one.label, f"{one.score:.3f}", *(f"{at:.1f}" for at in one.xyxy))
            for image, found in results
            for one in found
        ],
    )
