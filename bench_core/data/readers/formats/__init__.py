"""Parse each file format into a `RawTable`."""
