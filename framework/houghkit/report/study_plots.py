"""The plots of a study's page, each as the `src` of an `img`. Variants go by their index."""

from collections.abc import Mapping, Sequence

import numpy as np

from houghkit.data.arrays import Floats, Ints
from houghkit.report.plots import line_style, new_plot, plot_uri

_UNASSIGNED = "#d0d0d0"
_SMALL = (3.8, 3.0)


def differences_plot(
    differences: Mapping[int, tuple[float, tuple[float, float] | None]], figure: str
) -> str:
    size = 3.8, max(3.0, 0.8 + 0.22 * len(differences))
    axes = new_plot(f"difference in {figure} (points)", "variant", size)
    axes.axvline(0, color="black", linewidth=0.8)
    for index, (difference, interval) in differences.items():
        colour = line_style(index)["color"]
        axes.plot(100 * difference, index + 1, "o", color=colour)
        if interval:
            axes.hlines(index + 1, 100 * interval[0], 100 * interval[1], colour)
    axes.set_yticks([index + 1 for index in differences])
    axes.set_ylim(max(differences) + 1.6, min(differences) + 0.4)
    return plot_uri(axes)


def time_plot(
    seconds: Mapping[int, float], means: Mapping[int, float], time: str, figure: str
) -> str:
    axes = new_plot(time, f"{figure} (%)", _SMALL)
    for index, mean in means.items():
        point = seconds[index], 100 * mean
        axes.plot(*point, "o", color=line_style(index)["color"])
        axes.annotate(str(index + 1), point, xytext=(4, 4), textcoords="offset points")
    axes.margins(y=0.15)
    axes.set_xlim(0, 1.15 * max(seconds.values()))
    axes.locator_params(axis="x", nbins=5)
    return plot_uri(axes)


def weights_plot(weights: Floats) -> str:
    groups, instances = weights.shape
    axes = new_plot("training instances", "group", (11.4, 0.9 + 0.2 * groups))
    extent = 0, instances, groups - 0.5, -0.5
    axes.imshow(
        weights, "Greys", vmin=0, vmax=1, aspect="auto", interpolation="none", extent=extent
    )
    axes.set_yticks(range(groups))
    axes.grid(False)
    return plot_uri(axes)


def isomap_plot(points: Floats, kinds: Ints) -> str:
    """Points in the colour of their kind's `line_style`; grey for −1."""
    axes = new_plot("", "", _SMALL)
    colours = [line_style(kind)["color"] if kind >= 0 else _UNASSIGNED for kind in kinds.tolist()]
    axes.scatter(points[:, 0], points[:, 1], s=14, c=colours, linewidths=0)
    axes.set(xticks=[], yticks=[])
    return plot_uri(axes)


def epochs_plot(curves: Mapping[str, tuple[Sequence[float], float | None]]) -> str:
    """Each named curve by epoch, with a dotted line at what plain voting reaches."""
    axes = new_plot("epoch", "AP on hypotheses (%)", _SMALL)
    for index, (name, (values, plain)) in enumerate(curves.items()):
        colour = line_style(index)["color"]
        axes.plot(range(1, len(values) + 1), 100 * np.array(values), ".-", color=colour, label=name)
        if plain is not None:
            axes.axhline(100 * plain, color=colour, linestyle=":")
    axes.locator_params(axis="x", integer=True)
    axes.legend(frameon=False)
    return plot_uri(axes)
