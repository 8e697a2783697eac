"""Rule text and JSON: parsing, printing and rewriting in place."""
