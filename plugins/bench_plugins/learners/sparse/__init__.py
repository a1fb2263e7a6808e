"""Preprocessing of sparse streams, whose unstored entries may be omitted zeros or missing values."""
