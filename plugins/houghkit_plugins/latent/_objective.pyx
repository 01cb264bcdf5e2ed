"""Eq. 5 of the latent paper, for many latent matrices that differ in few elements.

Votes and weights are integers, so updates are exact: an objective depends on its own matrix
alone, whichever matrices came before it.
"""

from libc.stdint cimport int32_t, uint8_t, uint16_t
from libc.string cimport memcmp, memcpy, memset
from libcpp.algorithm cimport sort, upper_bound

from houghkit.core.vector cimport in_i32, in_u16, out_i32, vectorised

import numpy as np

cdef enum:
    UNREACHED = 0x7FFFFFFF  # above every score


cdef vectorised add_votes(out_i32 scores, in_u16 votes, int weight, int n) noexcept nogil:
    cdef int i
    for i in range(n):
        scores[i] += weight * votes[i]


cdef vectorised raise_to(out_i32 best, in_i32 scores, int n) noexcept nogil:
    cdef int i
    for i in range(n):
        best[i] = max(best[i], scores[i])


cdef inline int rough_log(int score, float offset) noexcept nogil:
    """A float's bits never fall as it grows, and spread a long tail of scores evenly."""
    cdef float value = <float>score + offset
    cdef int bits = 0
    memcpy(&bits, &value, 4)
    return bits


cdef vectorised find_buckets(
    out_i32 buckets, in_i32 scores, int n, int low, int high, int n_buckets
) noexcept nogil:
    """Bucket numbers that never fall as the score grows. The end ones take all beyond them."""
    cdef float offset = 1 + (high >> 8)
    cdef int origin = rough_log(low, offset)
    cdef int i, shift = 0
    while (rough_log(high, offset) - origin) >> shift >= n_buckets:
        shift += 1
    for i in range(n):
        buckets[i] = (rough_log(max(low, min(scores[i], high)), offset) - origin) >> shift


cdef class Objective:
    """Keeps the group scores of the last matrix that it saw. Use one per thread.

    `votes` is V(h|t) as (instances, hypotheses), the positives first. 255 times a hypothesis's
    total must stay under 2**31 - 1.
    """

    cdef const uint16_t[:, ::1] votes
    cdef int n_positive, n_buckets
    cdef uint8_t[:, ::1] weights
    cdef int32_t[:, ::1] scores  # always weights @ votes
    cdef int32_t[::1] best, buckets, starts, ranked, beating

    def __init__(self, const uint16_t[:, ::1] votes, int n_positive, int groups):
        if not (0 < n_positive <= votes.shape[1] and groups > 0):
            raise ValueError("the objective needs a positive hypothesis and a group")
        self.votes, self.n_positive, self.n_buckets = votes, n_positive, 8 * n_positive
        self.weights = np.zeros((groups, votes.shape[0]), np.uint8)
        self.scores = np.zeros((groups, votes.shape[1]), np.int32)
        self.best, self.buckets = np.empty((2, votes.shape[1]), np.int32)
        self.starts = np.empty(self.n_buckets + 1, np.int32)
        self.ranked = np.full(n_positive + 1, UNREACHED, np.int32)
        self.beating = np.empty(n_positive + 1, np.int32)

    def __call__(self, const uint8_t[:, :, ::1] matrices):
        """The average precision of each of (n, groups, instances) matrices."""
        if (matrices.shape[1], matrices.shape[2]) != np.shape(self.weights):
            raise ValueError("the matrices do not fit the votes")
        cdef double[::1] values = np.empty(matrices.shape[0])
        cdef Py_ssize_t i
        with nogil:
            for i in range(matrices.shape[0]):
                self.move_to(&matrices[i, 0, 0])
                self.rank()
                values[i] = self.average_precision()
        return np.asarray(values)

    cdef void move_to(self, const uint8_t* matrix) noexcept nogil:
        """Eq. 3, from the votes of only those instances whose weights change."""
        cdef int n = self.votes.shape[1], instances = self.votes.shape[0]
        cdef int group, first, size, t
        cdef uint8_t* old
        cdef const uint8_t* new
        for group in range(self.weights.shape[0]):
            old, new = &self.weights[group, 0], matrix + group * instances
            for first in range(0, instances, 64):
                size = min(64, instances - first)
                if memcmp(old + first, new + first, size) == 0:
                    continue
                for t in range(first, first + size):
                    if old[t] != new[t]:
                        add_votes(&self.scores[group, 0], &self.votes[t, 0], new[t] - old[t], n)
                        old[t] = new[t]
            if group == 0:
                memcpy(&self.best[0], &self.scores[0, 0], n * sizeof(int))
            else:
                raise_to(&self.best[0], &self.scores[group, 0], n)

    cdef void rank(self) noexcept nogil:
        """Sort the positives into `ranked`; `beating[r]` negatives reach exactly r of them."""
        cdef int32_t* best = &self.best[0]
        cdef int32_t* buckets = &self.buckets[0]
        cdef int32_t* starts = &self.starts[0]
        cdef int32_t* ranked = &self.ranked[0]
        cdef int32_t* beating = &self.beating[0]
        cdef int positives = self.n_positive, n_buckets = self.n_buckets, n = self.best.shape[0]
        cdef int score, low = best[0], high = best[0]
        cdef int i, place, total = 0

        for i in range(positives):
            low, high = min(low, best[i]), max(high, best[i])
        find_buckets(buckets, best, n, low, high, n_buckets)

        memset(starts, 0, (n_buckets + 1) * sizeof(int))
        for i in range(positives):
            starts[buckets[i]] += 1
        for i in range(n_buckets + 1):
            total += starts[i]
            starts[i] = total
        for i in range(positives):
            place = starts[buckets[i]] - 1
            starts[buckets[i]], ranked[place], beating[place] = place, best[i], buckets[i]
        for i in range(1, positives):  # `beating` holds their buckets for the moment
            if ranked[i] < ranked[i - 1]:
                sort(ranked + starts[beating[i]], ranked + starts[beating[i] + 1])

        memset(beating, 0, (positives + 1) * sizeof(int))
        for i in range(positives, n):
            # Few buckets hold more than two positives, so two steps without a branch mostly do.
            score, place = best[i], starts[buckets[i]]
            place += ranked[place] <= score
            place += ranked[place] <= score
            if ranked[place] <= score:
                place = upper_bound(ranked + place, ranked + starts[buckets[i] + 1], score) - ranked
            buckets[i] = place
        for i in range(positives, n):  # apart, so that no search waits for the last one's store
            beating[buckets[i]] += 1

    cdef double average_precision(self) noexcept nogil:
        cdef int i, found, negatives = 0, tied = 0
        cdef double total = 0
        for i in range(self.n_positive - 1, -1, -1):
            negatives += self.beating[i + 1]
            tied += 1
            if i == 0 or self.ranked[i - 1] < self.ranked[i]:
                found = self.n_positive - i
                total += <double>tied * found / (found + negatives)
                tied = 0
        return total / self.n_positive
