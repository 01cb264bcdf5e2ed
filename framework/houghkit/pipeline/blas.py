"""Keeps NumPy's own threads out of the way while houghkit works."""

import functools
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_lock = threading.Lock()
_users = 0
_limit = ExitStack()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Limit BLAS to one thread, for as long as any thread is inside.

    Its threads would fight the pool's for the cores, and make sums depend on their number.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller("scipy.linalg" in sys.modules).limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


@functools.cache
def _controller(with_scipy: bool) -> Any:
    """Finding the libraries is slow. It is done again once SciPy has loaded its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
