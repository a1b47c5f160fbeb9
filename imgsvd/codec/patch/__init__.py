"""The patch coding, on cosine bases or a learned one."""
