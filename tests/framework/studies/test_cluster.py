import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

import houghkit
from houghkit.cli import run
from houghkit.studies import execution, remote_detection

#: Loaded by each worker: it notes calls, and dies at one if it can take a file named after it.
SPY = """
import os, pathlib, signal
from houghkit.pipeline import batch, training

folder = pathlib.Path({folder!r})

def spy(owner, name):
    original = getattr(owner, name)

    def call(*arguments):
        with (folder / "calls").open("a") as file:
            print(name, file=file)
        try:
            (folder / name).unlink()
        except FileNotFoundError:
            return original(*arguments)
        os.kill(os.getpid(), signal.SIGKILL)

    if original.__name__ == name:  # Dask loads this file more than once
        setattr(owner, name, call)

spy(training, "fit_codebooks")
spy(training, "fit_scoring")
spy(training.HypothesisSource, "_collect_all")
spy(batch, "detect_image")
"""
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler's address, its workers' folder, and their processes."""
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "spy.py").write_text(SPY.format(folder=str(folder)))
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder))
            stack.callback(process.kill)
            return process

        scheduler, file = start("scheduler", "--port=0", "--scheduler-file=at"), folder / "at"
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        options = "--nthreads=1", "--no-nanny", "--preload=spy.py", f"--local-directory={folder}"
        workers = [start("worker", address, *options) for _ in range(3)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(3, timeout=120)
        yield address, folder, workers


def alive(workers):
    return sum(worker.poll() is None for worker in workers)


def test_a_study_equals_a_local_one_though_a_worker_is_killed(cluster, study, monkeypatch):
    address, folder, workers = cluster
    monkeypatch.setattr("houghkit.studies.ablation.write_report", lambda *_: None)
    study.write(
        "[variants.plain]\n[variants.a]\nlatent = { name = 'gradient', steps = 2 }\n"
        "[variants.b]\nlatent = { name = 'gradient', groups = 1 }",
        top="seeds = [0, 1]\nclasses = ['fish']",
    )
    before = alive(workers)
    (folder / "fit_scoring").touch()
    assert study.run("--scheduler", address) == 0
    assert alive(workers) == before - 1
    calls = (folder / "calls").read_text().split()
    assert [calls.count(name) for name in ("fit_codebooks", "_collect_all")] == [2, 2]
    assert calls.count("fit_scoring") == 6 + 1

    remote = study.figures(), study.figures("summary.csv")
    study.out = study.out.with_name("local")
    assert study.run() == 0
    assert remote == (study.figures(), study.figures("summary.csv"))


def test_detections_equal_local_ones_though_a_worker_is_killed(
    cluster, scenes, tmp_path, monkeypatch, capsys
):
    address, folder, workers = cluster
    config = {"patches.positives": 1500, "patches.negatives": 1500, "refiners": []}
    data = houghkit.load_dataset(scenes, "train")[:2]
    houghkit.train(data, "fast", config, jobs=1).save(model := tmp_path / "model.hough")
    monkeypatch.chdir(scenes)  # which is not the workers' folder
    command = ["detect", str(model), "JPEGImages", "--min-score=0", "--jobs=1", "-o"]
    before = alive(workers)
    (folder / "detect_image").touch()
    assert run([*command, str(tmp_path / "remote.json"), "--scheduler", address]) == 0
    assert alive(workers) == before - 1
    assert run([*command, str(tmp_path / "local.json")]) == 0
    remote, local = (json.loads((tmp_path / f"{n}.json").read_text()) for n in ("remote", "local"))
    assert len({row["file_name"] for row in local}) == 10
    assert remote == local

    monkeypatch.setattr(remote_detection, "code_version", lambda _: "edited")
    assert run([*command, str(tmp_path / "other.json"), "--scheduler", address]) == 1
    assert "a worker has another version" in capsys.readouterr().err


def test_a_scheduler_that_does_not_answer_is_named(study, monkeypatch, capsys):
    pytest.importorskip("distributed")
    monkeypatch.setattr(execution, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert study.write().run("--scheduler", address) == 1
    assert f"cannot reach a Dask scheduler at '{address}'" in capsys.readouterr().err


def test_without_dask_the_error_says_how_to_install_it(study, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert study.write().run("--scheduler", "unused") == 1
    assert 'folder, run pip install ".[dask]"' in capsys.readouterr().err
