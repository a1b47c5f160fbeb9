"""Chunks: a tile of a run of frames, (N, H, W, S), to bytes and back. See docs/chunks.md."""

from imgsvd.codec.chunks.bounded import encode_within
from imgsvd.codec.chunks.decoder import decode
from imgsvd.codec.chunks.lossy import LossyChunks
from imgsvd.codec.chunks.shape import chunk_shape
from imgsvd.codec.chunks.stepped import Coded

__all__ = ["Coded", "LossyChunks", "chunk_shape", "decode", "encode_within"]
