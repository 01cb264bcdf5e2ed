"""The entropy of the histogram of entries in a sliding window."""

from libc.stdint cimport int32_t, int64_t

import numpy as np


def window_entropy(const int32_t[:, :, ::1] entries, Py_ssize_t n_entries, int radius):
    """For (k, rows, columns) entries, each window's entropy as a share of the largest possible.

    Windows are clipped at the border. One that holds a single position gets 1.
    """
    cdef Py_ssize_t rows = entries.shape[1], columns = entries.shape[2]
    # In fixed point, so that the running sum of c log c never drifts.
    sizes = np.arange((2 * radius + 1) ** 2 + 1)
    table = np.rint(sizes * np.log(np.maximum(sizes, 1)) * 2**32).astype(np.int64)
    cdef const int64_t[::1] c_log_c = table, gains = np.diff(table)
    cdef int32_t[::1] histogram = np.zeros(n_entries, np.int32)
    result = np.empty((entries.shape[0], rows, columns), np.float32)
    cdef float[:, :, ::1] entropy = result
    cdef Py_ssize_t plane, row, column, top, bottom, i, size
    cdef int32_t* count
    cdef int64_t total
    with nogil:
        for plane in range(entries.shape[0]):
            for row in range(rows):
                top, bottom = max(row - radius, 0), min(row + radius + 1, rows)
                total = size = 0
                for column in range(-radius, columns + radius):
                    if column + radius < columns:
                        size += bottom - top
                        for i in range(top, bottom):
                            count = &histogram[entries[plane, i, column + radius]]
                            total += gains[count[0]]
                            count[0] += 1
                    if 0 <= column < columns:
                        entropy[plane, row, column] = 1 - <double>total / max(c_log_c[size], 1)
                    if column >= radius:
                        size -= bottom - top
                        for i in range(top, bottom):
                            count = &histogram[entries[plane, i, column - radius]]
                            count[0] -= 1
                            total -= gains[count[0]]
    return result
