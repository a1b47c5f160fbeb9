"""Opening, exporting and batches."""
