"""The `featbench` command."""
