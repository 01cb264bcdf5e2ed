from houghkit.core.voters import Voters
from houghkit.data.arrays import Floats

MAX_SIGMA: int

class Accumulator:
    voters: Voters
    cell: float
    sigma: float
    radius: int
    def __init__(self, voters: Voters, cell: float, sigma: float) -> None: ...
    def scores(self) -> Floats: ...
