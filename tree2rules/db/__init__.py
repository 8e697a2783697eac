"""Connections to database engines."""
