"""Where tasks run: in this process, or on a Dask cluster."""

import logging
import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from houghkit.errors import ConfigError, HoughkitError

Result = TypeVar("Result")

CONNECT_SECONDS = 10
#: So many tasks are handed out ahead of the one whose result is due, which bounds the memory.
AHEAD = 256

_log = logging.getLogger("houghkit")


class Workers:
    """Runs tasks here, one after another. A task can be pickled, and may safely run twice."""

    #: Whether tasks run in this process, and so may draw progress bars.
    local = True

    def run(self, tasks: Iterable[Callable[..., Result]], *shared: Any) -> Iterator[Result]:
        """The result of each `task(*shared)`, in order."""
        return (task(*shared) for task in tasks)


class Cluster(Workers):
    """Runs tasks on Dask, which repeats those of a worker that dies."""

    local = False

    def __init__(self, client: Any) -> None:
        self._client = client

    @classmethod
    @contextmanager
    def connect(cls, address: str) -> Iterator["Cluster"]:
        try:
            from distributed import Client
        except ImportError as error:
            raise ConfigError(
                '--scheduler needs Dask: in houghkit\'s folder, run pip install ".[dask]"'
            ) from error
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConfigError(f"cannot reach a Dask scheduler at '{address}': {error}") from error
        try:
            if not client.nthreads():
                _log.warning("the scheduler at %s has no workers yet; waiting for one", address)
            yield cls(client)
        finally:
            client.close()

    def run(self, tasks: Iterable[Callable[..., Result]], *shared: Any) -> Iterator[Result]:
        from distributed import KilledWorker

        # Unlike scattered data, a task's result is made again if its worker dies.
        sent = [self._submit(operator.getitem, [value], 0) for value in shared]
        pending: deque[Any] = deque()
        try:
            for task in tasks:
                pending.append(self._submit(operator.call, task, *sent))
                if len(pending) > AHEAD:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except KilledWorker as error:
            raise HoughkitError(
                "one task killed several workers in turn; they may lack memory, or a plugin. "
                "Their logs say why."
            ) from error
        except HoughkitError:
            raise
        except Exception as error:  # a lost scheduler, or one that cannot import houghkit
            raise HoughkitError(f"the cluster failed: {type(error).__name__}: {error}") from error

    def _submit(self, *call: Any) -> Any:
        return self._client.submit(*call, pure=False)
