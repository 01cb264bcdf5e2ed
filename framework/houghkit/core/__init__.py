"""The compiled kernels: resampling, the vote table, the vote space and the greedy loop."""
