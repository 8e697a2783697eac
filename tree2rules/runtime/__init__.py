"""Running a model on a matrix of rows, with numba."""
