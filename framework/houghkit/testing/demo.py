"""A whole run on generated scenes, from data to drawings and an explanation."""

import hashlib
import json
import tempfile
from pathlib import Path

from houghkit.components import Context, Evaluation
from houghkit.data import parsing
from houghkit.data.files import atomic_write, check_writable
from houghkit.errors import OutputError
from houghkit.pipeline.datasets import load_dataset
from houghkit.pipeline.evaluation import detect_all, evaluate
from houghkit.pipeline.training import train
from houghkit.report import drawing_files
from houghkit.report.explanation_page import explain
from houghkit.testing.scenes import generate, write_dataset

DATA, MODEL, DRAWINGS, PAGE = OUTPUTS = "data", "demo.hough", "drawings", "explanation.html"
SCENES = {"train": 16, "test": 8}

#: Lists the digests of the files that the demo wrote, and may therefore replace.
_RECORD = ".houghkit-demo.json"


def run_demo(folder: Path, context: Context) -> Evaluation:
    """Leave data, a model, drawings and a page in `folder`; return the score on unseen scenes."""
    check_writable(folder, folder=True)
    _own_files(folder)
    with tempfile.TemporaryDirectory(prefix="houghkit-") as scratch:
        verdict = _run(Path(scratch), context)
        _publish(Path(scratch), folder)
    return verdict


def _run(folder: Path, context: Context) -> Evaluation:
    for seed, (split, count) in enumerate(SCENES.items()):
        write_dataset(generate("demo", count, seed), folder / DATA, split)
    training, unseen = (load_dataset(folder / DATA, split) for split in SCENES)
    detector = train(training, jobs=context.jobs, progress=context.progress)
    detector.save(folder / MODEL)
    everything = detect_all(detector, unseen, context)
    for sample, found in zip(unseen, everything, strict=True):
        sure = found[found.scores >= [detector.thresholds[label] for label in found.labels]]
        drawing = drawing_files.encode(sample.image(), sure, detector.classes)
        drawing_files.save(folder / DRAWINGS / sample.path.name, drawing)
    explain(detector, unseen[0].path, folder / PAGE, jobs=context.jobs, data=training)
    return evaluate(everything, unseen)


def _publish(source: Path, folder: Path) -> None:
    old, new = _own_files(folder), _digests(source)
    # The record goes first and lists both, so that a run that is cut short can be repeated.
    with atomic_write(folder / _RECORD) as file:
        file.write(json.dumps([*old.items(), *new.items()]).encode())
    for name in new:
        with atomic_write(folder / name) as file:
            file.write((source / name).read_bytes())
    for name in old.keys() - new.keys():
        (folder / name).unlink()


def _own_files(folder: Path) -> dict[str, str]:
    """An earlier demo's files. It refuses a folder with any other file in their place."""
    record = []
    if (folder / _RECORD).exists():
        with parsing.naming(folder / _RECORD):
            record = parsing.expect(parsing.read_json(folder / _RECORD), list, "it")
    digests = {}
    for name in _names(folder):
        known = any(isinstance(entry, list) and entry[:1] == [name] for entry in record)
        digests[name] = _digest(folder / name) if known else ""
        if not known or [name, digests[name]] not in record:
            raise OutputError(
                f"{folder / name} is not the demo's own file, or was changed since; "
                "choose another folder with -o"
            )
    return digests


def _names(folder: Path) -> list[str]:
    paths = [path for name in OUTPUTS for path in (folder / name, *(folder / name).rglob("*"))]
    files = [p for p in paths if (p.is_symlink() or p.is_file()) and not p.name.startswith(".")]
    return [path.relative_to(folder).as_posix() for path in files]


def _digests(folder: Path) -> dict[str, str]:
    return {name: _digest(folder / name) for name in _names(folder)}


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
