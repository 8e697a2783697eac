"""What the tests share: tables, oracles, and ways to run generated code."""
