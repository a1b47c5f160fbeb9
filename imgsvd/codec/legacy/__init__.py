"""The readers of .isvd versions 1 and 2, which are no longer written. They are frozen."""
