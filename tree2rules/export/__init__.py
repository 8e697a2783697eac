"""Models as text, code and queries: lower, spell for the target, lay out."""
