"""Drawing a decomposition at the size of the view."""
