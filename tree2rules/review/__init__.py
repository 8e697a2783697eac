"""Reviewing a model: check, diff, recount, evaluate and explain."""
