"""Whole numbers to bits and back."""
