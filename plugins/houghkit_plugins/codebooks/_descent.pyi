from houghkit.data.arrays import Bytes, Ints

def descend(
    features: Bytes, rows: Ints, columns: Ints, nodes: Ints, roots: Ints, entries: Ints
) -> Ints: ...
