"""Times houghkit beside dlib, and prints a Markdown table: `python -m tests.benchmarks.speed`."""

import functools
import tempfile
from pathlib import Path

import click
from matplotlib.figure import Figure

from tests.benchmarks import dense, growth, presets
from tests.benchmarks.bench import Bench

PARTS = {
    "dense": [dense.dense],
    "forest-ap": [dense.plain_forest],
    "pennfudan": [functools.partial(presets.beside_dlib, "pennfudan")],
    "bccd": [functools.partial(presets.beside_dlib, "bccd")],
    "classes": [presets.classes],
    "deep": [presets.deep],
    "threads": [presets.threads],
    "start": [presets.start],
    "growth": [growth.pixels, growth.objects, growth.images],
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--data", envvar="HOUGHKIT_DATA", required=True, type=click.Path(True, path_type=Path)
)
@click.option("--plot", type=click.Path(path_type=Path), help="Draw AP against time in this file.")
def main(parts, data, plot):
    """Run some PARTS of the benchmark, or all. "forest-ap" must follow "dense"."""
    print("| work | measured | target |\n| --- | --- | --- |")
    points = {}
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(data, Path(scratch))
        for part in parts or PARTS:
            for measure in PARTS[part]:
                if drawn := measure(bench):
                    points[part] = drawn
    if plot:
        _plot(points, plot)


def _plot(points, path):
    figure = Figure((3.6 * len(points), 3.2), layout="constrained")
    panels = figure.subplots(1, len(points), sharey=True, squeeze=False)[0]
    for axes, (data, detectors) in zip(panels, points.items(), strict=True):
        axes.scatter(*zip(*detectors.values(), strict=True))
        for name, point in detectors.items():
            axes.annotate(name, point, (5, 3), textcoords="offset points")
        axes.margins(0.3, 0.15)
        axes.set(title=data, xlabel="ms an image, on one thread", xlim=(0, None))
    panels[0].set_ylabel("AP (voc12)")
    figure.savefig(path, dpi=120)


if __name__ == "__main__":
    main()
