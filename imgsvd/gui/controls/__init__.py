"""The bars under the picture."""
