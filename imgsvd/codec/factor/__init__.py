"""The whole-image coding: each channel as a sum of outer products."""
