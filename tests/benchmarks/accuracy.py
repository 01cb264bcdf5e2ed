"""A preset's accuracy on the benchmark sets: `python -m tests.benchmarks.accuracy`."""

from pathlib import Path

import attrs
import click
import numpy as np

import houghkit


@attrs.frozen
class Case:
    """Train on the `first` images of a split, and score `every` n-th image of the tests."""

    folder: str
    train: str
    tests: tuple[str, ...] = ("test",)
    evaluator: str = "voc12"
    first: int | None = None
    every: int = 1


CASES = {
    "pennfudan": Case("pennfudan", "train"),
    "pennfudan-10": Case("pennfudan", "train", first=10),
    "pennfudan-20": Case("pennfudan", "train", first=20),
    "bccd": Case("bccd", "trainval"),
    "bccd-20": Case("bccd", "trainval", first=20),
    "uiuc": Case("uiuc-cars", "train", ("test", "test-scale"), "uiuc"),
    "voc2007": Case("voc2007", "trainval", evaluator="voc07", every=10),
}


def f1_scores(verdict, thresholds):
    """The mean F1 over classes at their learned thresholds, and at their best ones."""
    learned, best = [], []
    for name, curve in verdict.curves.items():
        values = 2 * curve.precision * curve.recall / (curve.precision + curve.recall + 1e-12)
        learned.append(np.append(0, values[curve.scores >= thresholds[name]])[-1])
        best.append(values.max(initial=0))
    return np.mean(learned), np.mean(best)


@click.command()
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option(
    "--data", envvar="HOUGHKIT_DATA", required=True, type=click.Path(True, path_type=Path)
)
@click.option("--preset", default="default", show_default=True)
@click.option("--jobs", type=int)
def main(cases, data, preset, jobs):
    """Train and score some CASES, or all."""
    print("| case | split | score | F1 | best F1 |\n| --- | --- | --- | --- | --- |")
    for name in cases or CASES:
        case = CASES[name]
        training = houghkit.load_dataset(data / case.folder, case.train)[: case.first]
        detector = houghkit.train(training, preset, jobs=jobs)
        for split in case.tests:
            unseen = houghkit.load_dataset(data / case.folder, split)[:: case.every]
            verdict = houghkit.evaluate(detector, unseen, case.evaluator, jobs)
            figures = next(iter(verdict.figures.values())), *f1_scores(verdict, detector.thresholds)
            cells = [name, split, *(f"{100 * figure:.1f}" for figure in figures)]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
