"""The kinds of feature, and what a cell means to each."""
