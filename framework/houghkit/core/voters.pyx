"""Who votes for a class on one pyramid level, and how strongly."""

from libc.stdint cimport INT32_MAX, uint8_t, uint32_t
from libcpp.vector cimport vector

from houghkit.core.vector cimport prefetch

import numpy as np

cdef enum:
    LINE = 16  # entries or statistics in a cache line

cdef struct Gate:
    const float* statistics
    Py_ssize_t slot_stride  # 0 where one plane serves every slot
    const float* low
    const float* high
    float outside


cdef class Voters:
    """The assignments of one level whose entries have votes in a table.

    Args:
        entries: (slots, rows, columns) int32.
        weights: float32 in 0..1, of the same shape; None gives each slot an equal share.
        gates: (statistics, low, high, outside) for each potential. A voter is weakened by the
            factor `outside` unless low[entry] <= statistic <= high[entry].
        gain: a factor on all their votes.
    """

    def __cinit__(
        self,
        VoteTable table not None,
        const int32_t[:, :, ::1] entries not None,
        const float[:, :, ::1] weights=None,
        gates=(),
        double gain=1,
    ):
        shape = np.shape(entries)
        if shape[0] != table.slots or not 0 < np.size(entries) < INT32_MAX:
            raise ValueError(f"entries of shape {shape} do not fit {table.slots} slots")
        if weights is not None and np.shape(weights) != shape:
            raise ValueError("the weights must have the shape of the entries")
        if not 1e-9 < gain < 1e9:
            raise ValueError("the gain must be positive, and within a factor of 10^9 of one")
        self.table = table
        self.rows, self.columns = shape[1:]
        self.share = gain / table.slots if weights is None else gain
        self.starts = np.empty(self.rows * self.columns + 1, np.int32)
        # Only the pages that get written take up memory.
        self.storage = np.empty((np.size(entries) + 1, 2), np.int32)
        self.voters = <Voter*>&self.storage[0, 0]

        gates = list(gates)  # holds on to the arrays
        cdef vector[Gate] checked
        for statistics, low, high, outside in gates:
            _add_gate(checked, statistics, low, high, outside, shape, table.n_entries)
        cdef const float* shares = NULL
        if weights is not None:
            shares = &weights[0, 0, 0]
        with nogil:
            _collect(self, &entries[0, 0, 0], shares, checked)


cdef int _add_gate(
    vector[Gate]& gates, const float[:, :, ::1] statistics, const float[::1] low,
    const float[::1] high, float outside, tuple shape, int n_entries,
) except -1:
    if np.shape(statistics) not in (shape, (1, *shape[1:])):
        raise ValueError("a gate needs a statistic for each voter")
    if not np.size(low) == np.size(high) == n_entries or not 0 <= outside <= 1:
        raise ValueError("a gate needs two bounds for each entry, and a factor in 0..1")
    cdef Py_ssize_t slot_stride = 0 if statistics.shape[0] == 1 else shape[1] * shape[2]
    gates.push_back(Gate(&statistics[0, 0, 0], slot_stride, &low[0], &high[0], outside))
    return 0


cdef int _collect(
    Voters self, const int32_t* entries, const float* weights, vector[Gate]& gates
) except -1 nogil:
    cdef Py_ssize_t positions = self.rows * self.columns, position, slot, count = 0, first, i, kept
    cdef Py_ssize_t slots = self.table.slots
    cdef const uint8_t* votes = self.table.votes.data()
    cdef uint32_t entry, n_entries = self.table.n_entries
    cdef Voter* voters = self.voters
    cdef bint weighted = weights != NULL or not gates.empty()
    cdef float strength, statistic
    cdef size_t gate
    for position in range(positions):
        self.starts[position] = first = count
        # The slots' planes are more streams than the processor follows by itself.
        if position % LINE == 0 and position + 2 * LINE < positions:
            for slot in range(slots):
                prefetch(entries + slot * positions + position + 2 * LINE)
                for gate in range(gates.size()):
                    i = slot * gates[gate].slot_stride + position + 2 * LINE
                    prefetch(gates[gate].statistics + i)
        for slot in range(slots):
            entry = entries[slot * positions + position]
            if entry >= n_entries:
                with gil:
                    raise ValueError(f"entry {<int32_t>entry} is not in the vote table")
            voters[count] = Voter(entry, slot if weighted else FULL)
            count += votes[entry]
        if not weighted:
            continue
        kept = first
        for i in range(first, count):
            entry, slot = voters[i].entry, voters[i].strength
            strength = 1 if weights == NULL else weights[slot * positions + position]
            for gate in range(gates.size()):
                statistic = gates[gate].statistics[slot * gates[gate].slot_stride + position]
                if not gates[gate].low[entry] <= statistic <= gates[gate].high[entry]:
                    strength *= gates[gate].outside
            if not 0 <= strength <= 1:
                with gil:
                    raise ValueError("an assignment's weight is not in 0..1")
            voters[kept] = Voter(entry, <int32_t>(strength * FULL + 0.5))
            kept += voters[kept].strength > 0
        count = kept
    self.starts[positions] = count
    return 0
