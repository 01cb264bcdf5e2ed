from houghkit.data.arrays import Floats, Ints

def add_overlaps(
    overlaps: Floats, entries: Ints, values: Floats, starts: Ints, instances: Ints, shares: Floats
) -> None: ...
