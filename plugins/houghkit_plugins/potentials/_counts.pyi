from houghkit.data.arrays import Bools, Floats, Ints

MAX_RADIUS: int

def count_matches(entries: Ints, voting: Bools, radius: int, pooled: bool) -> Floats: ...
