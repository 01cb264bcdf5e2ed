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
        self.lanes = 1
        if np.count_nonzero(latent) > 2 * self.n_instances:
            self.lanes = 4 if self.n_groups <= 4 else (self.n_groups + 7) // 8 * 8
            self.lane_shares = np.pad(latent, ((0, self.lanes - self.n_groups), (0, 0))).T.ravel()
        rows = n_votes + self.n_instances
        _require(rows * max(self.n_groups, self.lanes) < 2 ** 31, "fewer votes or groups")
        cdef vector[float] merged
        with nogil:
            self._measure()
            self._merge(merged)
            self._quantise(merged)

    def voting(self):
        """Whether each entry has any votes."""
        return np.frombuffer((<char*>self.votes.data())[:self.n_entries], np.bool_)

    cdef int _measure(self) except -1 nogil:
        cdef const Offset* offsets = <const Offset*>&self.offsets[0, 0]
        cdef Extent extent
        cdef int entry
        self.extents.resize(self.n_entries)
        for entry in range(self.n_entries):
            if self.weights[entry] > 0:
                extent = _extent(offsets, self.starts[entry], self.starts[entry + 1])
                self.reach_x = max(self.reach_x, -<int>extent.low.x, extent.high.x)
                self.reach_y = max(self.reach_y, -<int>extent.low.y, extent.high.y)
                self.extents[entry] = extent
        cdef long long lines = (2 * self.reach_y + 1) * <long long>self.n_groups
        if max(lines, self.reach_x) > INT16_MAX or (2 * self.reach_x + 1) * lines > 2 ** 24:
            with gil:
                _require(False, "shorter offsets or fewer groups")
        return 0

    cdef int _merge(self, vector[float]& merged) except -1 nogil:
        """Make the casts, and list the most that each adds to a group."""
        cdef const Offset* offsets = <const Offset*>&self.offsets[0, 0]
        cdef int entry, vote, first, last, stop, group, row, column, groups = self.n_groups
        cdef float share
        cdef Offset offset
        self.cast_starts.resize(self.n_entries + 1)
        self.votes.resize(self.n_entries)
        for entry in range(self.n_entries):
            first = last = self.starts[entry]
            stop = self.starts[entry + 1] if self.weights[entry] > 0 else first
            while first < stop:
                offset = offsets[first]
                column = offset.x + self.reach_x
                while last < stop and _same(offsets[last], offset):
                    last += 1
                if self.lanes > 1:
                    row, share = self._lane_row(first, last), 0
                    for group in range(groups):
                        share = max(share, self.lane_shares[row + group])
                    if share > 0:
                        self.casts.push_back(Cast(place_of(offset.y, column), row))
                        merged.push_back(share * self.weights[entry])
                for group in range(groups if self.lanes == 1 else 0):
                    share = 0
                    for vote in range(first, last):
                        share += self.latent[group, self.instances[vote]]
                    if share > 0:
                        self.casts.push_back(Cast(place_of(offset.y * groups + group, column), 0))
                        merged.push_back(share * self.weights[entry])
                first = last
            self.cast_starts[entry + 1] = self.casts.size()
            self.votes[entry] = self.cast_starts[entry + 1] > self.cast_starts[entry]
        self.casts.resize(self.casts.size() + BATCH)
        return 0

    cdef int _lane_row(self, int first, int stop) except -1 nogil:
        """Where the shares of some votes start, in a new row if there are several."""
        if stop - first == 1:
            return self.instances[first] * self.lanes
        cdef int vote, group, row = self.lane_shares.size()
        self.lane_shares.resize(row + self.lanes)
        for vote in range(first, stop):
            for group in range(self.n_groups):
                self.lane_shares[row + group] += self.latent[group, self.instances[vote]]
        return row

    cdef int _quantise(self, vector[float]& merged) except -1 nogil:
        # A cell gets one cast per offset and slot at most, which bounds its sum.
        cdef int width = 2 * self.reach_x + 1, above = (self.reach_y + 1) * self.n_groups
        cdef vector[float] heaviest = vector[float](2 * above * width)
        cdef size_t i, place
        cdef Cast cast
        for i in range(merged.size()):
            cast = self.casts[i]
            place = (line_of(cast.place) + above) * width + column_of(cast.place)
            heaviest[place] = max(heaviest[place], merged[i])
        cdef double weight, total = 1e-9, largest = 1e-9
        for weight in heaviest:
            total, largest = total + weight, max(largest, weight)
        self.unit = exp2(
            floor(log2(min(LARGEST_CELL / (total * self.slots), LARGEST_CAST / largest)))
        )
        for i in range(merged.size() if self.lanes == 1 else 0):
            self.casts[i].weight = <int32_t>(merged[i] * self.unit + 0.5)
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
