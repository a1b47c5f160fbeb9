"""Working through a picture in bands of rows, which stay in the cache and share the cores."""

from collections.abc import Callable

from imgsvd.core.parallel import CORES, in_threads, strips
from imgsvd.picture import Array

_BAND_VALUES = 250_000
_WORTH_THREADS = 2_000_000


def in_bands(work: Callable[[slice], None], array: Array, rows: int | None = None) -> None:
    """Call `work` with each run of the array's rows."""
    bands = strips(len(array), rows or _BAND_VALUES // array[0].size)
    in_threads(work, bands, CORES if array.size > _WORTH_THREADS else 1)
