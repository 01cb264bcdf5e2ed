"""Stopping quickly and cleanly on Ctrl-C or SIGTERM."""

import os
import shutil
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

#: Seconds that a command gets to unwind by itself.
GRACE = 1.0

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SHOW_CURSOR = b"\x1b[?25h\n"


@contextmanager
def interruptible() -> Iterator[None]:
    """Make a signal end the process, and take its temporary files with it. For use once."""
    # Python runs handlers only between the main thread's steps, and a compiled kernel or a
    # plugin may take long over one. The wake-up socket hears of a signal at once.
    listener, alarm = socket.socketpair()
    alarm.setblocking(False)
    signal.set_wakeup_fd(alarm.fileno(), warn_on_full_buffer=False)
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _unwind)
    with tempfile.TemporaryDirectory(prefix="houghkit-", ignore_cleanup_errors=True) as scratch:
        tempfile.tempdir = scratch
        threading.Thread(target=_watch, args=(listener, alarm, scratch), daemon=True).start()
        try:
            yield
        except (KeyboardInterrupt, click.Abort) as error:  # click turns the one into the other
            cause = error.__cause__ or error
            raise SystemExit(128 + next(iter(cause.args), signal.SIGINT)) from None


def _unwind(number: int, _: object) -> None:
    for other in _SIGNALS:  # a second Ctrl-C must not cut the cleaning short
        signal.signal(other, signal.SIG_IGN)
    raise KeyboardInterrupt(number)


def _watch(listener: socket.socket, alarm: socket.socket, scratch: str) -> None:
    with listener, alarm:
        while (number := listener.recv(1)[0]) not in _SIGNALS:
            pass
        time.sleep(GRACE)
        shutil.rmtree(scratch, ignore_errors=True)
        if os.isatty(2):  # a progress bar has hidden it
            os.write(2, _SHOW_CURSOR)
        os._exit(128 + number)
