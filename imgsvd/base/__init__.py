"""What every layer needs: threads, memory, progress, checks and saving."""
