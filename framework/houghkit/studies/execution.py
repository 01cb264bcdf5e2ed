"""Where tasks run: in this process, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Result = TypeVar("Result")


class Workers:
    """Runs tasks here, one after another. A task can be pickled, and may safely run twice."""

    #: Whether tasks run in this process, and so may draw progress bars.
    local = True

    def run(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """Each task's result, in order."""
        return (task() for task in tasks)
