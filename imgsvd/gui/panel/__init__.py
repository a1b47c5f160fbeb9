"""The figures and plots beside the picture."""
