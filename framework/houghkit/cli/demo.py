"""`houghkit demo`."""

import shlex
from pathlib import Path

import click

from houghkit.cli.evaluate import print_evaluations
from houghkit.cli.options import PATH, jobs_option
from houghkit.cli.printing import note, say
from houghkit.components import Context
from houghkit.testing.demo import DATA, DRAWINGS, MODEL, PAGE, SCENES, run_demo


@click.command()
@click.option(
    "-o",
    "--output",
    type=PATH,
    default="houghkit-demo",
    metavar="DIR",
    help="Where to leave the data, model, drawings and page. Default: houghkit-demo.",
)
@jobs_option
def demo(output: Path, jobs: int | None) -> None:
    """Generate scenes, train a detector on some, and test it on the others."""
    note(f"Training on {SCENES['train']} generated scenes of cars, fish and owls.")
    verdict = run_demo(output, Context(jobs=jobs, progress=None))
    print_evaluations({"voc12": verdict})
    say(f"\nAP on {SCENES['test']} unseen scenes: {100 * verdict.mean_ap:.1f}%")
    say(f"The detections are drawn in {output / DRAWINGS}. To list them:")
    paths = shlex.join([str(output / MODEL), str(output / DATA)])
    say(f"  houghkit detect {paths} --split test")
    say(f"To see why the detector fired, open {output / PAGE} in a browser.")
