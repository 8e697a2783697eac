"""Scorecards: short sums with round points."""
