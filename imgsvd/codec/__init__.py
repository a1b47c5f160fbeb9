"""The .isvd format: pictures to bytes and back. docs/isvd.md specifies it."""

from imgsvd.codec.container import MAGIC, Header, read_header
from imgsvd.codec.decoder import decode
from imgsvd.codec.encoder import Encoded, encode_rank, encode_target, rate_curve

__all__ = [
    "MAGIC",
    "Encoded",
    "Header",
    "decode",
    "encode_rank",
    "encode_target",
    "rate_curve",
    "read_header",
]
