from houghkit.data.arrays import Bytes, Ints

MAX_NODES: int

class Descent:
    def __init__(self, nodes: Ints, roots: Ints, side: int, channels: int) -> None: ...
    def __call__(self, features: Bytes, rows: Ints, columns: Ints) -> Ints: ...
