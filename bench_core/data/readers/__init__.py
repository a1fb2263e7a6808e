"""Parse data files."""
