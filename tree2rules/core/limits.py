"""How large a model may be. They lie far above real use, and bound the memory that a file costs."""

MOST_BYTES = 32_000_000  # of rule text
MOST_FILE_BYTES = 500_000_000  # of any model's file. A large forest's JSON comes near it.
MOST_NESTING = 50  # of parentheses and NOT in one test
MOST_CONDITIONS = 5_000_000  # in all rules, once nested IFs are written out
MOST_CLASSES = 1000
MOST_CATEGORIES = 65_000  # of one feature
MOST_CELLS = 50_000_000  # rules times classes; and tests of categories times their categories
