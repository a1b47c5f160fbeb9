"""Values with named axes, their kind and their meaning."""
