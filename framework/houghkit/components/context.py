"""The seed, threads, progress bars and cancel flag of one piece of work."""

import os
import sys
import threading
import zlib
from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import attrs
import numpy as np

from houghkit.errors import ConfigError, HoughkitError

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


class Cancelled(HoughkitError):
    """The work was interrupted, or another part of it failed."""


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _resolve_jobs(jobs: int | None) -> int:
    if jobs is not None and jobs < 1:
        raise ConfigError(f"jobs must be at least 1, not {jobs}")
    return jobs or usable_cores()


def _resolve_progress(progress: bool | None) -> bool:
    if progress is None:
        return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return progress


def _mark_worker() -> None:
    _thread.is_worker = True


@attrs.frozen(eq=False)
class Context:
    """Runs work on threads, so that results never depend on how many there are.

    Attributes:
        jobs: the number of threads; None for every usable core.
        progress: whether to draw bars on stderr; None to draw them where someone is watching.
    """

    seed: int = 0
    jobs: int = attrs.field(default=None, converter=_resolve_jobs)
    progress: bool = attrs.field(default=False, converter=_resolve_progress)
    _cancelled: tuple[threading.Event, ...] = attrs.field(factory=lambda: (threading.Event(),))

    def rng(self, *keys: int | str) -> np.random.Generator:
        """A generator that depends only on the seed and the keys. Give each task its own."""
        words = [zlib.crc32(key.encode()) if isinstance(key, str) else key for key in keys]
        return np.random.default_rng([self.seed, len(words), *words])

    def child(self, *keys: int | str) -> "Context":
        """A context with a seed of its own, whose failure does not cancel this one."""
        seed = int(self.rng(*keys).integers(2**31))
        return Context(seed, self.jobs, self.progress, (*self._cancelled, threading.Event()))

    def check(self) -> None:
        """Raise if the work was cancelled. A long task calls this about once a second."""
        if any(flag.is_set() for flag in self._cancelled):
            raise Cancelled("cancelled")

    def map(
        self, task: Callable[[Item], Result], items: Collection[Item], label: str = ""
    ) -> list[Result]:
        """`task` of each item, in order. A label gives the work a progress bar."""
        return list(self.stream(task, items, label))

    def stream(
        self, task: Callable[[Item], Result], items: Collection[Item], label: str = ""
    ) -> Iterator[Result]:
        """Like `map`, but only a few results are held at a time."""
        inline = self.jobs == 1 or len(items) < 2 or getattr(_thread, "is_worker", False)
        with self.bar(label, len(items)) as advance:
            for result in map(task, items) if inline else self._threaded(task, items):
                self.check()
                advance()
                yield result

    def _threaded(
        self, task: Callable[[Item], Result], items: Collection[Item]
    ) -> Iterator[Result]:
        pending: deque[Future[Result]] = deque()
        pool = ThreadPoolExecutor(self.jobs, "houghkit", _mark_worker)
        try:
            for item in items:
                pending.append(pool.submit(task, item))
                if len(pending) >= 4 * self.jobs:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except (Exception, KeyboardInterrupt):
            self._cancelled[-1].set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    @contextmanager
    def bar(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        """A progress bar of `total` steps; call what it yields after each."""
        if not (self.progress and label) or getattr(_thread, "is_worker", False):
            yield lambda: None
            return
        from rich import console, progress

        with progress.Progress(
            progress.TextColumn("{task.description:<24}", markup=False),
            progress.BarColumn(30),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=console.Console(stderr=True),
            redirect_stdout=False,
            refresh_per_second=4,
        ) as display:
            bar = display.add_task(label, total=total)
            yield lambda: display.advance(bar)
