"""The largest pictures and stacks that are read into memory."""

from imgsvd.base.memory import require_memory
from imgsvd.errors import LimitError

MAX_PIXELS = 260_000_000
MAX_FRAMES = 100_000
MAX_VALUES = 2_000_000_000


def check_frame(width: int, height: int, bytes_per_pixel: float) -> None:
    """Refuse a frame that is past the limit or would not fit in memory."""
    size = f"{width:,} × {height:,}"
    if width * height > MAX_PIXELS:
        raise LimitError(
            f"{size} is {width * height / 1e6:,.1f} megapixels, and the limit is "
            f"{MAX_PIXELS // 10**6}. Crop the image or scale it down."
        )
    # The decoder's own buffers, its result, and the upright copy.
    require_memory(3 * width * height * bytes_per_pixel, f"Reading {size} pixels")


def check_stack(frames: int, values_each: int, itemsize: int) -> None:
    """Refuse to hold a whole stack that is past the limits or would not fit in memory."""
    if frames > MAX_FRAMES or frames * values_each > MAX_VALUES:
        raise LimitError(
            f"It has {frames:,} frames and {frames * values_each / 1e6:,.0f} million values, and "
            f"the limits are {MAX_FRAMES:,} and {MAX_VALUES // 10**6:,} million. Give a part of "
            "it, or write it without loss or with a max_error, which have no limits."
        )
    require_memory(frames * values_each * itemsize, f"Reading {frames:,} frames")
