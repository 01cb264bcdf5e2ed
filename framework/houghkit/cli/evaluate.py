"""`houghkit evaluate`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from houghkit.cli.options import PATH, classes_option, data_options, jobs_option, json_option
from houghkit.cli.printing import note, percent, print_json, print_table
from houghkit.components import Context, Evaluation, Evaluator
from houghkit.components.structuring import structure
from houghkit.data import read_results, require_usable
from houghkit.pipeline.datasets import load_dataset
from houghkit.pipeline.detector import load
from houghkit.pipeline.evaluation import detect_all, evaluate_each, restrict
from houghkit.report.evaluation_page import write_evaluation_page
from houghkit.report.pages import check_page_path


@click.command()
@click.argument("source", metavar="MODEL_OR_DETECTIONS", type=PATH)
@click.argument("path", metavar="DATA", type=PATH)
@data_options
@click.option(
    "--evaluator",
    "evaluators",
    multiple=True,
    metavar="NAME",
    help="May be repeated. Default: those in the model's config, or voc12.",
)
@click.option("--report", type=PATH, metavar="FILE.html", help="Write the curves and the errors.")
@classes_option
@json_option
@jobs_option
def evaluate(
    source: Path,
    path: Path,
    evaluators: tuple[str, ...],
    report: Path | None,
    classes: list[str] | None,
    as_json: bool,
    jobs: int | None,
    **reading: Any,
) -> None:
    """Score a model, or a .json or .csv file of detections, against the labels in DATA."""
    if report:
        check_page_path(report, [source, path])
    detector = None if source.suffix.lower() in (".json", ".csv", ".tsv") else load(source)
    data = load_dataset(path, **reading)
    require_usable(data)  # before the results, which may name an image that failed to load
    if classes is not None:
        data.select_classes(classes)  # refuses a misspelt one
    if detector:
        # A misspelt evaluator is refused before the search.
        chosen = evaluators or detector.config.evaluators
        judges = [structure(one, Evaluator, "evaluator") for one in chosen]  # type: ignore[type-abstract]
        data = restrict(data, classes or detector.classes)
        everything = detect_all(detector, data, Context(jobs=jobs, progress=None))
        found = [each[np.isin(each.labels, data.classes)] for each in everything]
        verdicts = evaluate_each(found, data, judges)
    else:
        found = read_results(source, data)
        verdicts = evaluate_each(found, data, evaluators, classes=classes)
    if as_json:
        print_json({name: _as_json(verdict) for name, verdict in verdicts.items()})
    else:
        print_evaluations(verdicts)
    if report:
        write_evaluation_page(
            report,
            f"Evaluation: {source.name}",
            verdicts,
            found,
            restrict(data, classes or data.classes),
            detector.thresholds if detector else None,
            Context(jobs=jobs, progress=None),
        )
        note(f"Wrote {report}.")


def print_evaluations(verdicts: dict[str, Evaluation]) -> None:
    """A row per class, and a column per evaluator and figure."""
    columns = [(name, v, figure) for name, v in verdicts.items() for figure in v.figures]
    labels = dict.fromkeys(label for verdict in verdicts.values() for label in verdict.classes)
    rows = [
        (label, *(percent(v.classes.get(label, {}).get(figure)) for _, v, figure in columns))
        for label in labels
    ]
    rows.append(("(all)", *(percent(v.figures[figure]) for _, v, figure in columns)))
    print_table(("class", *(f"{name} {figure}" for name, _, figure in columns)), rows)


def _as_json(verdict: Evaluation) -> dict[str, Any]:
    return {
        "figures": {name: float(value) for name, value in verdict.figures.items()},
        "classes": {
            label: {name: float(value) for name, value in figures.items()}
            for label, figures in verdict.classes.items()
        },
    }
