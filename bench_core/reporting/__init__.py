"""Render results."""
