"""Expand a request into cells."""
