"""Models of other libraries, restated as ours."""
