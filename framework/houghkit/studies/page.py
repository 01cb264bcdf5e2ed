"""A study's `report.html`."""

from collections.abc import Mapping, Sequence

from houghkit.report import study_plots
from houghkit.report.pages import write_page
from houghkit.report.plots import line_style, plot_uri, precision_recall_plot
from houghkit.studies import tables
from houghkit.studies.comparison import Standing
from houghkit.studies.plan import Plan
from houghkit.studies.portraits import Portrait
from houghkit.studies.runs import Run


def write_report(
    plan: Plan,
    standings: Sequence[Standing],
    failures: Mapping[Run, str],
    portraits: Mapping[Run, Sequence[Portrait]],
) -> None:
    finished = {index: standing for index, standing in enumerate(standings) if standing.outcomes}
    figure, classes = tables.headline(standings), plan.test.data.classes
    means = {index: standing.estimates[0].mean for index, standing in finished.items()}
    times = {
        "training time (s)": {index: s.training for index, s in finished.items()},
        "detection time for one image (s)": {index: s.detection for index, s in finished.items()},
    }
    differences = {
        index: (whole.difference, whole.difference_interval)
        for index, standing in finished.items()
        if (whole := standing.estimates[0]).difference is not None
    }
    first_seeds = {i: next(iter(s.outcomes.values())).scores.curves for i, s in finished.items()}
    curves = {
        label: plot_uri(precision_recall_plot(own))
        for label in classes
        if (own := {i: curves[label] for i, curves in first_seeds.items() if label in curves})
    }
    write_page(
        plan.folder / "report.html",
        "study.html",
        f"Study: {plan.name}",
        overview=tables.overview(plan, standings),
        by_class=tables.by_class(plan, standings) if len(classes) > 1 else [],
        legend=tables.legend(plan),
        failures=failures,
        titles={index: standing.title for index, standing in finished.items()},
        style=line_style,
        differences=study_plots.differences_plot(differences, figure) if differences else "",
        times={
            name: study_plots.time_plot(seconds, means, name, figure)
            for name, seconds in times.items()
            if seconds
        },
        curves=curves,
        portraits={run: own for run, own in portraits.items() if own},
    )
