"""Non-maximum suppression."""

from libc.stdint cimport int64_t, uint8_t

import numpy as np


def survivors(const double[:, ::1] xyxy, labels, double max_overlap):
    """Which of some boxes, given best first, overlap no surviving better box of their class.

    Overlap is intersection over union. Only boxes that meet along x are compared.
    """
    boxes = np.asarray(xyxy)
    if boxes.shape != (len(labels), 4) or not np.isfinite(boxes).all():
        raise ValueError("the boxes must be finite, with one label each")
    alive = np.ones(len(boxes), np.bool_)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        by_left = members[np.argsort(boxes[members, 0])]
        lefts, widest = boxes[by_left, 0], (boxes[members, 2] - boxes[members, 0]).max()
        firsts = np.searchsorted(lefts, boxes[members, 0] - widest)
        stops = np.searchsorted(lefts, boxes[members, 2])
        _suppress(xyxy, members, by_left, firsts, stops, max_overlap, alive.view(np.uint8))
    return alive


cdef void _suppress(
    const double[:, ::1] xyxy, const int64_t[::1] members, const int64_t[::1] by_left,
    const int64_t[::1] firsts, const int64_t[::1] stops, double max_overlap, uint8_t[::1] alive,
) noexcept:
    cdef Py_ssize_t i, j, best, other
    with nogil:
        for i in range(members.shape[0]):
            best = members[i]
            for j in range(firsts[i], stops[i] if alive[best] else 0):
                other = by_left[j]
                if other > best and _overlaps(&xyxy[best, 0], &xyxy[other, 0], max_overlap):
                    alive[other] = 0


cdef inline bint _overlaps(const double* a, const double* b, double limit) noexcept nogil:
    cdef double width = max(min(a[2], b[2]) - max(a[0], b[0]), 0.0)
    cdef double shared = width * max(min(a[3], b[3]) - max(a[1], b[1]), 0.0)
    return shared > limit * ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)
