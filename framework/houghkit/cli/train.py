"""`houghkit train`."""

from pathlib import Path
from typing import Any

import click

from houghkit.cli.options import PATH, classes_option, data_options, jobs_option
from houghkit.cli.printing import counted, note, percent, print_table
from houghkit.components import Context
from houghkit.data import require_usable
from houghkit.data.files import check_writable
from houghkit.data.problems import list_problems
from houghkit.pipeline import training
from houghkit.pipeline.datasets import load_dataset
from houghkit.pipeline.detector import Detector
from houghkit.pipeline.inputs import check_not_labels, image_mapper, load_validation
from houghkit.pipeline.presets import resolve_config


@click.command()
@click.argument("path", metavar="DATA", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="MODEL", required=True, help="The model file.")
@data_options
@click.option(
    "--validation",
    metavar="DATA_OR_SPLIT",
    help="Other images on which to learn latent groups, scores and thresholds.",
)
@click.option("--validation-images", type=PATH, metavar="DIR", help="The folder of those images.")
@classes_option
@click.option(
    "--preset",
    default="default",
    metavar="NAME",
    help="default, fast, deep, sparsity-paper or latent-paper.",
)
@click.option("--config", type=PATH, metavar="FILE", help="TOML to lay over the preset.")
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change one setting.")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Default: 0.")
@jobs_option
def train(
    path: Path,
    output: Path,
    validation: str | None,
    validation_images: Path | None,
    classes: list[str] | None,
    preset: str,
    config: Path | None,
    settings: tuple[str, ...],
    seed: int,
    jobs: int | None,
    **reading: Any,
) -> None:
    """Train a detector on the labelled images in DATA."""
    if validation_images and validation is None:
        raise click.UsageError("--validation-images needs --validation")
    check_writable(output, inputs=filter(None, [path, config]))
    check_not_labels(output)
    resolved = resolve_config(preset, config, settings)
    data = load_dataset(path, **reading)
    if classes is not None:
        data = data.select_classes(classes)
    check_writable(output, inputs=[sample.path for sample in data])
    held_out = None
    if validation is not None:
        held_out = load_validation(validation, validation_images, data, path, reading)
    for dataset in filter(None, [data, held_out]):
        mapper = image_mapper(Context(jobs=jobs, progress=None))
        if warnings := require_usable(dataset, deep=True, mapper=mapper):
            note(f"The data has {counted(len(warnings), 'warning')}:{list_problems(warnings)}")
    detector = training.train(data, config=resolved, seed=seed, jobs=jobs, validation=held_out)
    detector.save(output)
    note(f"Saved {output}. {'On the validation images' if held_out else 'Out of fold'}:")
    print_report(detector)


def print_report(detector: Detector) -> None:
    print_table(
        ("class", "objects", "AP", "threshold", "precision", "recall", "counting error"),
        [
            (
                name,
                int(figures["objects"]),
                percent(figures["ap"]),
                f"{detector.thresholds[name]:.2f}",
                percent(figures["precision"]),
                percent(figures["recall"]),
                f"{figures['count_error']:.2f}",
            )
            for name, figures in detector.report.items()
        ],
    )
