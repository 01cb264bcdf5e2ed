from houghkit.data.arrays import Bytes, Floats, Ints

class Grower:
    def __init__(
        self,
        features: Bytes,
        size: int,
        rows: Ints,
        columns: Ints,
        labels: Ints,
        offsets: Floats,
        *,
        depth: int,
        min_leaf: int,
        tests: int,
        thresholds: int,
        sample: int,
        singles: float,
        seed: int,
    ) -> None: ...
    def grow(self, nodes: int) -> bool: ...
    def tree(self) -> Ints: ...
