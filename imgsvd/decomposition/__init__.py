"""SVD and PCA of pictures, stacks and tables."""
