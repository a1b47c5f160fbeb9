"""Colour profiles."""
