from collections.abc import Iterable

from houghkit.core.accumulator import Accumulator
from houghkit.data import Ragged
from houghkit.data.arrays import Floats, Ints

class GreedyLoop:
    def __init__(
        self,
        levels: Iterable[Accumulator],
        patch: float,
        support: float,
        relative_support: float,
        removal: float,
    ) -> None: ...
    def __len__(self) -> int: ...
    def run(self, count: int, lowest: float) -> None: ...
    def result(self) -> tuple[Floats, Ints, Floats, Ragged, Ragged, Ragged]: ...
