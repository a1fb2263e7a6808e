"""Compute one cell: one method on one data set, in one scenario and repeat."""
