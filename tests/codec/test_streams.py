import numpy as np
import pytest

from imgsvd.codec.entropy import contexts
from imgsvd.codec.entropy.bits import BitReader, BitWriter
from imgsvd.codec.entropy.streams import LARGEST, read_stream, write_stream
from imgsvd.codec.patch.partition import (
    LEARNED,
    PLAIN,
    SPANS,
    cheapest_partition,
    read_partition,
    write_partition,
)


def packed(numbers):
    bits = BitWriter()
    write_stream(bits, numbers)
    return bits.to_bytes()


@pytest.mark.parametrize("scale", [0, 0.1, 0.5, 2, 30, 1e4, 1e10])
@pytest.mark.parametrize("count", [0, 1, 5, 6, 1000])
def test_a_stream_comes_back(scale, count):
    numbers = np.random.default_rng(count).standard_cauchy(count) * scale
    numbers = np.clip(numbers, -LARGEST, LARGEST).astype(np.int32)
    assert np.array_equal(read_stream(BitReader(packed(numbers)), count), numbers)


@pytest.mark.parametrize("scale", [0.12, 0.3, 1, 3, 10, 100])
def test_a_stream_is_close_to_its_entropy(scale):
    numbers = np.rint(np.random.default_rng(1).laplace(0, scale, 100_000)).astype(np.int32)
    counts = np.unique(numbers, return_counts=True)[1]
    ideal = -(counts * np.log2(counts / len(numbers))).sum() / 8
    assert len(packed(numbers)) < 1.035 * ideal


def test_a_partition_comes_back_with_every_kind():
    random = np.random.default_rng(2)
    costs = [random.random((32 // tall, 48 // wide)) * (tall * wide) ** 0.5 for tall, wide in SPANS]
    kinds = cheapest_partition(costs, 0.0)
    bits = BitWriter()
    write_partition(bits, kinds)
    assert set(kinds.ravel()) == set(range(LEARNED + 1))
    assert np.array_equal(read_partition(BitReader(bits.to_bytes()), kinds.shape, True), kinds)


def test_the_cheapest_partition_splits_only_where_it_pays():
    costs = [np.full((4 // tall, 8 // wide), float(tall * wide)) for tall, wide in SPANS]
    costs[PLAIN][0, 0] = -100
    kinds = cheapest_partition(costs, 1.0)
    assert kinds[0, 0] == PLAIN
    assert not kinds[:, 4:].any()


def test_contexts_in_float32_are_those_of_whole_numbers():
    weights = contexts.WEIGHTS.astype(np.int64)
    largest = np.array(
        [
            16,
            16,
            6,
            6,
            255,
            255,
            252,
            255,
            7,
            31,
            31,
            124,
            124,
            248,
            31,
            31,
            31,
            62,
            31,
            124,
            31,
            62,
            62,
            62,
        ]
    )
    constants = contexts.constants(1, 2, 9, 1)
    assert (np.abs(weights[:, :-1]) @ [*largest, 8, 8, 8, 8, 8, 14, 1]).sum() < 2**23
    random = np.random.default_rng(3)
    features = (largest[:, None] * random.random((24, 20_000)) * random.random(20_000) ** 3).astype(
        int
    )
    hidden = weights[:, :24] @ features + (weights[:, 24:-1] @ constants)[:, None]
    features = features.astype(np.uint8)
    expected = np.clip(weights[:, -1] @ np.maximum(hidden, 0) + contexts.OFFSET >> 10, 0, 27)
    assert len(set(expected)) > 10
    assert np.array_equal(contexts.expected_size(features, 1, 2, 9, 1), expected)
