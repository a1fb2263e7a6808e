"""Load and validate data."""
