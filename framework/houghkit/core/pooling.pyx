"""Mean features on a grid over boxes."""

from libc.math cimport ceil, floor
from libc.stdint cimport uint8_t
from libc.string cimport memset
from libcpp.vector cimport vector

from houghkit.core.vector cimport in_f32, in_u8, out_f32, vectorised

import numpy as np

ctypedef fused Feature:
    uint8_t
    float

# The cells first..stop − 1 of a map, and where their shares of one mean start in a list.
cdef struct Span:
    int first
    int stop
    int shares


def pool(const Feature[:, :, ::1] features, const double[:, ::1] xyxy, int cells):
    """The (n, cells, cells, channels) means of an (h, w, channels) map over n boxes.

    Boxes are in cells of the map, whose border is repeated. A mean covers at least one cell,
    which makes it a bilinear sample where the grid is finer than the map.
    """
    cdef Py_ssize_t channels = features.shape[2]
    if xyxy.shape[1] != 4 or not (np.abs(xyxy) < 1e300).all():
        raise ValueError("the boxes must be an (n, 4) array of finite numbers")
    if cells < 1 or 0 in (features.shape[0], features.shape[1], channels):
        raise ValueError("neither the grid nor the map may be empty")
    result = np.zeros((xyxy.shape[0], cells, cells, channels), np.float32)
    cdef float[:, :, :, ::1] out = result
    cdef vector[float] line = vector[float](features.shape[1] * channels), shares
    cdef vector[Span] rows = vector[Span](cells), columns = vector[Span](cells)
    cdef Py_ssize_t box, row, y, left, length
    cdef float share
    with nogil:
        for box in range(xyxy.shape[0]):
            shares.clear()
            _divide(xyxy[box, 0], xyxy[box, 2], features.shape[1], columns, shares)
            _divide(xyxy[box, 1], xyxy[box, 3], features.shape[0], rows, shares)
            left = columns[0].first
            length = (columns.back().stop - left) * channels
            for row in range(cells):
                memset(&line[left * channels], 0, length * sizeof(float))
                for y in range(rows[row].first, rows[row].stop):
                    share = shares[rows[row].shares + y - rows[row].first]
                    if Feature is float:
                        _add_floats(&features[y, left, 0], share, &line[left * channels], length)
                    else:
                        _add_bytes(&features[y, left, 0], share, &line[left * channels], length)
                _pool_line(
                    line.data(), columns.data(), shares.data(), &out[box, row, 0, 0],
                    cells, channels,
                )
    return result


cdef int _divide(
    double start, double end, int limit, vector[Span]& spans, vector[float]& shares
) except -1 nogil:
    """Cut start..end into equal spans."""
    cdef double pitch = max(end - start, 0.0) / spans.size(), width = max(pitch, 1.0)
    cdef double low, high, before, after
    cdef int i, cell, first, stop
    for i in range(<int>spans.size()):
        low = start + (i + 0.5) * pitch - width / 2
        high = low + width
        first = <int>min(max(floor(low), 0.0), limit - 1.0)
        stop = <int>min(max(ceil(high), first + 1.0), <double>limit)
        spans[i] = Span(first, stop, shares.size())
        before = low
        for cell in range(first, stop):
            after = high if cell == stop - 1 else cell + 1
            shares.push_back((after - before) / width)
            before = after
    return 0


cdef vectorised _add_bytes(in_u8 values, float share, out_f32 sums, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        sums[i] += share * values[i]


cdef vectorised _add_floats(in_f32 values, float share, out_f32 sums, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        sums[i] += share * values[i]


cdef vectorised _pool_line(
    in_f32 line, const Span* spans, in_f32 shares, out_f32 out, int cells, Py_ssize_t channels
) noexcept nogil:
    cdef Py_ssize_t cell, x, channel
    cdef float share
    for cell in range(cells):
        for x in range(spans[cell].first, spans[cell].stop):
            share = shares[spans[cell].shares + x - spans[cell].first]
            for channel in range(channels):
                out[cell * channels + channel] += share * line[x * channels + channel]
