"""Read tables of scores."""
