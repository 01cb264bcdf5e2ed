"""A study from its file to its results."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

import attrs

from houghkit.components import Context
from houghkit.studies import tables
from houghkit.studies.comparison import Standing, compare
from houghkit.studies.execution import Cluster, Workers
from houghkit.studies.page import write_report
from houghkit.studies.plan import Plan, plan_study
from houghkit.studies.running import Runner
from houghkit.studies.runs import Run


@attrs.frozen(eq=False)
class StudyResult:
    """Each variant's standing, and why each failed run failed."""

    plan: Plan
    standings: Sequence[Standing]
    failures: Mapping[Run, str]

    def __str__(self) -> str:
        table = tables.markdown(tables.overview(self.plan, self.standings), escape=False)
        return f"{table}\n\n{tables.legend(self.plan)}"


def run_study(
    path: Path,
    folder: Path,
    settings: Sequence[str] = (),
    *,
    classes: Sequence[str] | None = None,
    scheduler: str | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> StudyResult:
    """Run what `folder` does not yet hold of a study, and write its results there.

    Args:
        settings: `key=value` changes to the base config.
        classes: those to learn and score, in place of the file's.
        scheduler: the address of a Dask scheduler, whose workers then do the work.
        say: takes a line about each step, and each failure as it happens.
    """
    context = Context(jobs=jobs, progress=progress)
    plan = plan_study(path, folder, settings, context, classes)
    with Cluster.connect(scheduler) if scheduler else nullcontext(Workers()) as workers:
        tables.write_configs(plan)
        runner = Runner(plan, workers, jobs, context.progress, say)
        outcomes = runner.run()
        standings = compare(plan, outcomes)
        tables.write_results(plan, outcomes, runner.failures)
        tables.write_summary(plan, standings)
        tables.write_curves(plan, outcomes)
        write_report(plan, standings, runner.failures, runner.portray())
    return StudyResult(plan, standings, runner.failures)
