"""One picture of some studies' precision and recall: `python -m tests.benchmarks.curves`."""

import csv
import math
from collections import defaultdict
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure

from houghkit.report.plots import line_style

MOST_COLUMNS = 5


def read_panels(folders):
    """For each study and class, each variant's points."""
    panels = defaultdict(lambda: defaultdict(list))
    for folder in folders:
        with (folder / "curves.csv").open(encoding="utf-8-sig") as file:
            for row in csv.DictReader(file):
                point = float(row["recall"]), float(row["precision"])
                panels[folder, row["class"]][row["variant"]].append(point)
    return panels


@click.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(True, path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path))
def main(folders, output):
    """Draw a panel for each class in each of the FOLDERS that `houghkit ablate` wrote."""
    panels = read_panels(folders)
    columns = min(len(panels), MOST_COLUMNS)
    rows, side = math.ceil(len(panels) / columns), max(9 / max(columns, 2), 2.2)
    figure = Figure((side * columns, 0.85 * side * rows), layout="constrained")
    legends = set()
    for place, ((_, label), curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place, title=label, xlim=(0, 1), ylim=(0, 1.02))
        for index, (variant, points) in enumerate(curves.items()):
            axes.plot(*np.transpose(points), label=variant, linewidth=1.1, **line_style(index))
        axes.spines[["top", "right"]].set_visible(False)
        if tuple(curves) not in legends:
            legends.add(tuple(curves))
            axes.legend(fontsize="small", frameon=False)
    figure.supxlabel("recall")
    figure.supylabel("precision")
    figure.savefig(output, dpi=90)


if __name__ == "__main__":
    main()
