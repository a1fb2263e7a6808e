"""Compute statistics from stored results."""
