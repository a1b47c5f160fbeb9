"""What screens and figures show, without Qt."""
