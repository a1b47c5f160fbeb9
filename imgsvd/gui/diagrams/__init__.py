"""Factors, Layers and a table's points. They are laid out in a worker, for screen or paper."""
