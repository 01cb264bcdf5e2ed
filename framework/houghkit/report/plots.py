"""Plots for the pages, drawn without pyplot, so that they touch no global state."""

import io
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from houghkit.components import Curve
from houghkit.report.pages import data_uri

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#333333", "#7b3294", "#8c6d31", "#999999"),
)
_DASHES = ("-", "--", ":", "-.")


def new_plot(x_label: str, y_label: str, size: tuple[float, float] = (4.6, 3.4)) -> "Axes":
    """Empty axes on a figure of their own, whose size is in inches."""
    from matplotlib.figure import Figure

    axes = Figure(size, layout="constrained").add_subplot()
    axes.set_xlabel(plain(x_label))
    axes.set_ylabel(plain(y_label))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#eeeeee")
    axes.set_axisbelow(True)
    return axes


def plot_uri(axes: "Axes") -> str:
    """The figure as the `src` of an `img`. It is SVG, whose colours and text stay sharp."""
    file = io.BytesIO()
    figure: Any = axes.figure
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return data_uri(file.getvalue(), "image/svg+xml")


def plain(text: str) -> str:
    """Users' text, guarded from matplotlib, which reads what is between dollars as a formula."""
    return text.replace("$", r"\$")


def line_style(index: int) -> dict[str, Any]:
    """The colour and dashes of one of several lines."""
    turn, place = divmod(index, len(COLOURS))
    return {"color": COLOURS[place], "linestyle": _DASHES[turn % len(_DASHES)]}


def precision_recall_plot(curves: Mapping[int, Curve]) -> "Axes":
    """Curves by the index of their `line_style`. The page names them, in any script."""
    axes = new_plot("recall", "precision")
    for index, curve in curves.items():
        marker = "." if len(curve.recall) == 1 else ""
        axes.plot(curve.recall, curve.precision, marker=marker, **line_style(index))
    axes.set(xlim=(0, 1.01), ylim=(0, 1.02))
    return axes
