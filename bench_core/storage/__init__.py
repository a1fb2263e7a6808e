"""Persist results."""
