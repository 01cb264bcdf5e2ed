import subprocess
import sys

import houghkit

IMPORTING = """
import logging, os, random, signal, sys, threading, warnings
import numpy, PIL.Image

def state():
    ours = logging.getLogger("houghkit")
    return (
        dict(os.environ), os.getcwd(), list(sys.path), sys.excepthook, sys.stdout, sys.stderr,
        list(warnings.filters), threading.enumerate(), random.getstate(),
        signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM),
        list(logging.root.handlers), logging.root.level, list(ours.handlers), ours.level,
        numpy.geterr(), numpy.get_printoptions(), numpy.random.get_state()[1].tolist(),
        PIL.Image.MAX_IMAGE_PIXELS, "matplotlib" in sys.modules,
    )

before = state()
from houghkit import *
assert explain and draw
assert state() == before, [pair for pair in zip(before, state()) if pair[0] != pair[1]]
"""


def test_importing_every_public_name_prints_nothing_and_sets_no_global_state():
    done = subprocess.run([sys.executable, "-c", IMPORTING], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_every_public_name_is_documented():
    assert [name for name in houghkit.__all__ if not getattr(houghkit, name).__doc__] == []
