from libc.stdint cimport int32_t


# A row of a forest's node array. A patch goes to `child` + 1 if its value at (row, column) in
# the channel, less `paired` times its value at (other_row, other_column), reaches the threshold,
# and else to `child`. A leaf has the child 0, and every other node's children come after it.
cdef struct Node:
    int32_t child
    int32_t threshold
    int32_t channel
    int32_t row
    int32_t column
    int32_t other_row
    int32_t other_column
    int32_t paired

cdef enum:
    NODE_FIELDS = 8
