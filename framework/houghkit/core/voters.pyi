from collections.abc import Iterable

from houghkit.core.table import VoteTable
from houghkit.data.arrays import Floats, Ints

class Voters:
    table: VoteTable
    rows: int
    columns: int
    def __init__(
        self,
        table: VoteTable,
        entries: Ints,
        weights: Floats | None = None,
        gates: Iterable[tuple[Floats, Floats, Floats, float]] = (),
        gain: float = 1,
    ) -> None: ...
