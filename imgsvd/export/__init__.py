"""A target becomes a file: the one path that the window, command line and Python share."""
