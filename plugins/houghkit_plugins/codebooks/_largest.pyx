"""The few largest values in each row of a matrix."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from houghkit.core.vector cimport in_f32, out_f32, vectorised

cdef enum:
    LANES = 32


cdef vectorised lane_maxima(out_f32 maxima, in_f32 row, Py_ssize_t n) noexcept nogil:
    """Lane i is every `LANES`-th value from the i-th on."""
    cdef Py_ssize_t _, i, whole = n - n % LANES
    for i in range(LANES):
        maxima[i] = row[whole + i] if whole + i < n else -INFINITY
    for _ in range(n // LANES):
        for i in range(LANES):
            maxima[i] = row[i] if row[i] > maxima[i] else maxima[i]
        row += LANES


cdef inline Py_ssize_t argmax(
    const float* values, Py_ssize_t first, Py_ssize_t stop, Py_ssize_t step, float* runner_up
) noexcept nogil:
    cdef Py_ssize_t place = first, i = first
    cdef float best = -INFINITY, second = -INFINITY
    while i < stop:
        place = i if values[i] > best else place
        second = max(second, min(best, values[i]))
        best = max(best, values[i])
        i += step
    runner_up[0] = second
    return place


def take_largest(float[:, ::1] matrix, int32_t[:, :] places, float[:, :] values):
    """Write each row's k largest, in falling order, to (k, rows) arrays. Spoils `matrix`."""
    cdef Py_ssize_t row, rank, lane, place, n = matrix.shape[1]
    cdef float[LANES] maxima
    cdef float unused
    if not (places.shape[0] == values.shape[0] <= n):
        raise ValueError("the results do not fit the matrix's columns")
    if not (places.shape[1] == values.shape[1] == matrix.shape[0]):
        raise ValueError("the results do not fit the matrix's rows")
    with nogil:
        for row in range(matrix.shape[0]):
            lane_maxima(maxima, &matrix[row, 0], n)
            for rank in range(places.shape[0]):
                lane = argmax(maxima, 0, min(n, <Py_ssize_t>LANES), 1, &unused)
                place = argmax(&matrix[row, 0], lane, n, LANES, &maxima[lane])
                places[rank, row], values[rank, row] = place, matrix[row, place]
                matrix[row, place] = -INFINITY
