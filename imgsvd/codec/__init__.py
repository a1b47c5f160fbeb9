"""The .isvd format: arrays and settings to bytes and back. docs/isvd.md specifies it."""

from imgsvd.codec.container import MAGIC, read_header
from imgsvd.codec.decoder import decode

__all__ = ["MAGIC", "decode", "read_header"]
