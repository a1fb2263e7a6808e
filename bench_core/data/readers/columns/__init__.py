"""Convert the columns of a `RawTable` to labels, groups and features."""
