"""What is open and asked for, and the workers that serve it."""
