"""Declare and discover plugins."""
