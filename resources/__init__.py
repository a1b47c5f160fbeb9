"""The icon, the sample photographs and the desktop entry."""
