from libc.math cimport fabsf


cdef inline float half_turns(float x, float y) noexcept nogil:
    """The unsigned direction of (x, y) as a share of 180°, in 0..1, to about a 20th of a degree.

    It has no branches or calls, so that a loop over it is vectorised.
    """
    cdef float across = fabsf(x), down = fabsf(y)
    # The tangent of the angle from the diagonal, in −1..1.
    cdef float t = (down - across) / (down + across + <float>1e-20)
    cdef float square = t * t
    cdef float angle = <float>0.25 + t * (
        <float>0.316832 + square * (<float>-0.091893 + square * <float>0.025061)
    )
    cdef float mirrored = x * y < 0
    return angle + mirrored * (1 - 2 * angle)
