"""The coding of stacks: weights across the frames, times maps in the patch coding."""
