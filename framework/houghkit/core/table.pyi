from houghkit.data.arrays import Bools, Floats, Ints

class VoteTable:
    n_entries: int
    n_instances: int
    n_groups: int
    slots: int
    reach_x: int
    reach_y: int
    unit: float
    def __init__(
        self,
        starts: Ints,
        offsets: Ints,
        instances: Ints,
        weights: Floats,
        latent: Floats,
        sizes: Floats,
        slots: int,
    ) -> None: ...
    def voting(self) -> Bools: ...
