"""What each codebook entry votes for."""

from libc.math cimport exp2, floor, log2
from libc.stdint cimport INT16_MAX, INT16_MIN

import numpy as np

cdef double LARGEST_CELL = 2.0 ** 30
cdef double LARGEST_CAST = 2.0 ** 22


cdef class VoteTable:
    """One class's votes: entry -> offset, training instance and weight.

    Args:
        starts: (entries + 1,) int32; entry e has the votes starts[e] up to starts[e + 1].
        offsets: (votes, 2) int16 x and y in grid cells, sorted by y within each entry.
        instances: (votes,) int32, the training instance of each vote.
        weights: (entries,) float32, the weight of each of an entry's votes.
        latent: (groups, instances) float32, the matrix W.
        sizes: (instances, 2) float32, each instance's width and height in grid cells.
        slots: how many entries a grid position is assigned.
    """

    def __cinit__(self, starts, offsets, instances, weights, latent, sizes, int slots):
        self.starts, self.offsets, self.instances = starts, offsets, instances
        self.weights, self.latent, self.slots = weights, latent, slots
        self.n_entries = len(weights)
        self.n_groups, self.n_instances = latent.shape
        n_votes = len(instances)
        _require(slots > 0 and self.n_groups > 0, "a slot and a group")
        _require(len(starts) == self.n_entries + 1, "one start per entry, and an end")
        _require(starts[0] == 0 and starts[self.n_entries] == n_votes, "starts that span the votes")
        _require((starts[1:] >= starts[:self.n_entries]).all(), "starts that do not decrease")
        _require(offsets.shape == (n_votes, 2), "one offset per vote")
        _require(sizes.shape == (self.n_instances, 2), "one size per instance")
        _require(_within(sizes, 1e-6, 1e6), "positive sizes")
        _require(_within(instances, 0, self.n_instances - 1), "votes from known instances")
        _require(_within(weights, 0, 1) and _within(latent, 0, 1), "weights and W in 0..1")
        self.log_sizes = np.log(sizes, dtype=np.float32)
        with nogil:
            self._merge()

    def voting(self):
        """Whether each entry has any votes."""
        return np.frombuffer((<char*>self.votes.data())[:self.n_entries], np.bool_)

    cdef int _merge(self) except -1 nogil:
        cdef const Offset* offsets = <const Offset*>&self.offsets[0, 0]
        cdef int entry, vote, first, stop, group, line, groups = self.n_groups
        cdef Extent extent
        self.extents.resize(self.n_entries)
        for entry in range(self.n_entries):
            if self.weights[entry] > 0:
                extent = _extent(offsets, self.starts[entry], self.starts[entry + 1])
                self.reach_x = max(self.reach_x, -<int>extent.low.x, extent.high.x)
                self.reach_y = max(self.reach_y, -<int>extent.low.y, extent.high.y)
                self.extents[entry] = extent
        cdef long long width = 2 * self.reach_x + 1
        cdef long long lines = (2 * self.reach_y + 1) * <long long>groups
        if lines > INT16_MAX or width * lines > 2 ** 24:
            with gil:
                _require(False, "shorter offsets or fewer groups")

        # A cell gets one cast per offset and slot at most, which bounds its sum.
        cdef vector[float] heaviest = vector[float](width * lines), merged
        cdef float weight, share
        cdef size_t place
        self.casts.reserve(self.instances.shape[0])
        merged.reserve(self.instances.shape[0])
        self.cast_starts.push_back(0)
        for entry in range(self.n_entries):
            first = self.starts[entry]
            stop = self.starts[entry + 1] if self.weights[entry] > 0 else first
            while first < stop:
                for group in range(groups):
                    vote, share = first, 0
                    while vote < stop and _same(offsets[vote], offsets[first]):
                        share += self.latent[group, self.instances[vote]]
                        vote += 1
                    if share > 0:
                        weight = share * self.weights[entry]
                        line = offsets[first].y * groups + group
                        self.casts.push_back(Cast(offsets[first].x, line, 0))
                        merged.push_back(weight)
                        place = (line + self.reach_y * groups) * width
                        place += offsets[first].x + self.reach_x
                        heaviest[place] = max(heaviest[place], weight)
                first = vote
            self.votes.push_back(<int32_t>self.casts.size() > self.cast_starts.back())
            self.cast_starts.push_back(self.casts.size())

        cdef double total = 1e-9, largest = 1e-9
        for weight in heaviest:
            total += weight
            largest = max(largest, weight)
        self.unit = exp2(
            floor(log2(min(LARGEST_CELL / (total * self.slots), LARGEST_CAST / largest)))
        )
        for place in range(merged.size()):
            self.casts[place].weight = <int32_t>(merged[place] * self.unit + 0.5)
        return 0


cdef inline bint _same(Offset first, Offset second) noexcept nogil:
    return first.x == second.x and first.y == second.y


cdef inline Extent _extent(const Offset* offsets, int first, int stop) noexcept nogil:
    cdef Extent box = Extent(Offset(INT16_MAX, INT16_MAX), Offset(INT16_MIN, INT16_MIN))
    cdef int vote
    for vote in range(first, stop):
        box.low.x, box.high.x = min(box.low.x, offsets[vote].x), max(box.high.x, offsets[vote].x)
        box.low.y, box.high.y = min(box.low.y, offsets[vote].y), max(box.high.y, offsets[vote].y)
    return box


def _within(values, low, high):
    return values.size == 0 or (low <= values.min() and values.max() <= high)


def _require(holds, what):
    if not holds:
        raise ValueError(f"a vote table needs {what}")
