"""Singular values and vectors of one matrix."""
