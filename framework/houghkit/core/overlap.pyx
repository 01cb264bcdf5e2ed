"""The part of the χ² distance that two sparse histograms' shared entries give."""

from libc.stdint cimport int64_t


def add_overlaps(
    double[::1] overlaps,
    const int64_t[::1] entries,
    const double[::1] values,
    const int64_t[::1] starts,
    const int64_t[::1] instances,
    const double[::1] shares,
):
    """Add Σ ab / (a + b) for one histogram, a, and each row, b, of a CSC array with no zeros."""
    cdef Py_ssize_t i, j
    cdef double value
    with nogil:
        for i in range(entries.shape[0]):
            value = values[i]
            for j in range(starts[entries[i]], starts[entries[i] + 1]):
                overlaps[instances[j]] += value * shares[j] / (value + shares[j])
