"""Models to and from other formats."""
