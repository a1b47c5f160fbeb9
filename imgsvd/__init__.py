"""Image compression by SVD and PCA."""
