"""`houghkit ablate`."""

from pathlib import Path

import click

from houghkit.cli.options import PATH, classes_option, jobs_option, scheduler_option
from houghkit.cli.printing import counted, note, say
from houghkit.studies.ablation import run_study


@click.command()
@click.argument("study", metavar="STUDY.toml", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="DIR", required=True, help="Results and cache.")
@click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change the base config."
)
@classes_option
@scheduler_option
@jobs_option
def ablate(
    study: Path,
    output: Path,
    settings: tuple[str, ...],
    classes: list[str] | None,
    scheduler: str | None,
    jobs: int | None,
) -> int:
    """Train and score every variant in a study file.

    Run it again with the same DIR to resume, or to add variants. A variant that fails is
    reported and the others finish; the exit status is then 1.
    """
    result = run_study(
        study, output, settings, classes=classes, scheduler=scheduler, jobs=jobs, say=note
    )
    say(result)
    failed = f" {counted(len(result.failures), 'run')} failed." if result.failures else ""
    note(f"The results are in {output}.{failed}")
    return int(bool(result.failures))
