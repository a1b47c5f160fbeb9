"""The codings of .isvd: arrays and settings to bytes and back. docs/isvd.md specifies them."""

MAGIC = b"\x89ISVD\n"
