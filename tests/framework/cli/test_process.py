"""What only a whole process shows: its imports, and how it stops."""

import os
import signal
import subprocess
import sys

import pytest

#: A training that ignores cancellation: on the main thread in compiled code, or on a pool's.
STUCK = """
import hashlib, os, sys, time
from houghkit.cli import main
from houghkit.components import Context
from houghkit.pipeline import training

def stall(_):
    os.write(1, b"stalled\\n")
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**30)

training.fit_codebooks = lambda course: Context(jobs=int(sys.argv[-1])).map(stall, [0, 1])
main()
"""


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "houghkit", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.split()[-1].partition(".")[0] for line in lines}


def test_help_imports_no_numpy():
    assert imported("--help") & {"click", "numpy", "rich"} == {"click"}


def test_detect_imports_nothing_heavy(files):
    heavy = {"dask", "matplotlib", "rich", "scipy", "skimage", "sklearn", "torch", "jinja2"}
    assert imported("detect", files.model, files.images[0]) & {"numpy", *heavy} == {"numpy"}


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize(("number", "jobs"), [(signal.SIGINT, "1"), (signal.SIGTERM, "2")])
def test_a_signal_stops_stuck_work_and_leaves_nothing(files, tmp_path, number, jobs):
    arguments = "train", files.data, "--split", "train", "-o", tmp_path / "m", "--jobs", jobs
    restore = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with subprocess.Popen(
        [sys.executable, "-c", restore + STUCK, *arguments],  # a shell's background job ignores it
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert process.stdout.readline() == "stalled\n"
            assert list(tmp_path.iterdir())
            process.send_signal(number)
            _, errors = process.communicate(timeout=30)
        finally:
            process.kill()
    assert process.returncode == 128 + number
    assert "Traceback" not in errors
    assert not list(tmp_path.iterdir())
