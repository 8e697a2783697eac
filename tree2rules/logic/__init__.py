"""What follows from rules alone, with no data: trees, gaps, overlaps and differences."""
