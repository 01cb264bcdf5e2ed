from houghkit.data.arrays import Bytes, Ints

MAX_NODES: int

def lay_out(nodes: Ints, width: int, channels: int) -> Bytes: ...
def descend(
    features: Bytes, rows: Ints, columns: Ints, steps: Bytes, roots: Ints, entries: Ints
) -> Ints: ...
