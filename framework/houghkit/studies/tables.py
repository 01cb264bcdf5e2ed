"""A study's results as CSV and Markdown, and its configs as TOML."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from houghkit.components.structuring import unstructure
from houghkit.data.files import atomic_write
from houghkit.data.tables import write_table
from houghkit.studies.comparison import Estimate, Standing
from houghkit.studies.plan import Plan
from houghkit.studies.running import Outcome
from houghkit.studies.runs import Run
from houghkit.studies.study_file import Variant, as_text

#: Rows of text, the header first.
Table: TypeAlias = list[list[str]]
Cell: TypeAlias = str | float

ALL_CLASSES = "(all)"


def write_configs(plan: Plan) -> None:
    import tomli_w

    for variant, config, path in zip(plan.variants, plan.configs, plan.config_files, strict=True):
        text = f"# Resolved from the preset {variant.preset}.\n{tomli_w.dumps(unstructure(config))}"
        with atomic_write(path) as file:
            file.write(text.encode())


def write_results(plan: Plan, outcomes: Mapping[Run, Outcome], failures: Mapping[Run, str]) -> None:
    """A row for each run and class."""
    names = list(dict.fromkeys(name for o in outcomes.values() for name in o.scores.figures))
    times = ["train_seconds", "detect_seconds"]
    rows: list[Sequence[Cell]] = [
        ["variant", *plan.variants[0].point, "seed", "class", *names, *times, "config", "error"]
    ]
    for run in plan.runs:
        config = plan.config_files[run.variant].relative_to(plan.folder).as_posix()
        for label in plan.test.data.classes:
            values: list[float | None] = [None] * (len(names) + len(times))
            if outcome := outcomes.get(run):
                figures = outcome.scores.classes[label]
                values = [*map(figures.get, names), outcome.training, outcome.detection]
            about = [*_identity(plan.variants[run.variant]), run.seed, label]
            rows.append([*about, *map(_cell, values), config, failures.get(run, "")])
    write_table(plan.folder / "results.csv", rows)


def write_summary(plan: Plan, standings: Sequence[Standing]) -> None:
    """A row for each variant over all classes, and for each class; the same in Markdown."""
    header = ["variant", *plan.variants[0].point, "class", "figure", "seeds", "mean", "spread"]
    header += ["low", "high", "difference", "difference_low", "difference_high"]
    rows: list[Sequence[Cell]] = [[*header, "train_seconds", "detect_seconds"]]
    labels, figure = (ALL_CLASSES, *plan.test.data.classes), headline(standings)
    for variant, standing in zip(plan.variants, standings, strict=True):
        for label, e in zip(labels, standing.estimates, strict=False):
            values = [e.mean, e.spread, *(e.interval or (None, None))]
            values += [e.difference, *(e.difference_interval or (None, None))]
            values += [standing.training, standing.detection]
            about = [*_identity(variant), label, figure, len(standing.outcomes)]
            rows.append([*about, *map(_cell, values)])
    write_table(plan.folder / "summary.csv", rows)
    parts = [markdown(overview(plan, standings)), legend(plan)]
    if len(labels) > 2:
        parts.append(markdown(by_class(plan, standings)))
    with atomic_write(plan.folder / "summary.md") as file:
        file.write(("\n\n".join(parts) + "\n").encode())


def write_curves(plan: Plan, outcomes: Mapping[Run, Outcome]) -> None:
    """A row for each point of each run's curve for each class."""
    rows: list[Sequence[Cell]] = [
        ["variant", *plan.variants[0].point, "seed", "class", "score", "precision", "recall"]
    ]
    for run, outcome in outcomes.items():
        for label, curve in outcome.scores.curves.items():
            about = [*_identity(plan.variants[run.variant]), run.seed, label]
            columns = curve.scores.tolist(), curve.precision.tolist(), curve.recall.tolist()
            rows += [[*about, *map(_cell, point)] for point in zip(*columns, strict=True)]
    write_table(plan.folder / "curves.csv", rows)


def headline(standings: Sequence[Standing]) -> str:
    """The name of the figure that the variants are compared by."""
    names = (name for s in standings for o in s.outcomes.values() for name in o.scores.figures)
    return next(names, "figure")


def overview(plan: Plan, standings: Sequence[Standing]) -> Table:
    rows = [["variant", headline(standings), "difference", "95% interval", "train", "detect"]]
    seeds = len(plan.runs) // len(plan.variants)
    for standing in standings:
        if not standing.estimates:
            rows.append([standing.title, "failed", "", "", "", ""])
            continue
        whole, done = standing.estimates[0], len(standing.outcomes)
        figure = _figure(whole) + f" ({done} of {seeds} seeds)" * (done < seeds)
        times = f"{standing.training:.1f} s", f"{standing.detection * 1000:.0f} ms"
        rows.append([standing.title, figure, *_difference(whole), *times])
    return rows


def by_class(plan: Plan, standings: Sequence[Standing]) -> Table:
    rows = [["class", "variant", headline(standings), "difference", "95% interval"]]
    for column, label in enumerate(plan.test.data.classes, 1):
        rows += [
            [label, s.title, _figure(s.estimates[column]), *_difference(s.estimates[column])]
            for s in standings
            if s.estimates
        ]
    return rows


def legend(plan: Plan) -> str:
    seeds = len(plan.runs) // len(plan.variants)
    spread = f", as mean ± standard deviation over {seeds} seeds" * (seeds > 1)
    return (
        f"Figures are in percent{spread}.\n"
        "Differences are from the first variant, with a paired bootstrap interval over the "
        f"{len(plan.test.data)} test images.\nDetection time is for one image."
    )


def markdown(table: Table, escape: bool = True) -> str:
    """The table with its columns aligned, so that it also reads well as it is."""
    cells = [[" ".join(cell.split()) for cell in row] for row in table]
    if escape:
        cells = [[re.sub(r"[\\`*_|<>&~$]|(?<=\])\(", r"\\\g<0>", c) for c in row] for row in cells]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def _identity(variant: Variant) -> list[Cell]:
    values = variant.point.values()
    return [variant.name or "base", *(v if type(v) in (int, float) else as_text(v) for v in values)]


def _cell(value: float | None) -> Cell:
    return "" if value is None else round(value, 6) + 0.0  # never -0.0


def _figure(estimate: Estimate) -> str:
    spread = "" if estimate.spread is None else f" ± {100 * estimate.spread:.1f}"
    return f"{100 * estimate.mean:.1f}{spread}"


def _difference(estimate: Estimate) -> tuple[str, str]:
    difference = "" if estimate.difference is None else f"{100 * estimate.difference:+.1f}"
    return difference, " to ".join(f"{100 * v:+.1f}" for v in estimate.difference_interval or ())
