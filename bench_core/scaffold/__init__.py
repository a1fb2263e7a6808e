"""Generate a plugin package."""
