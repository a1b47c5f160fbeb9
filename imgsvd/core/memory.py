"""Refusing work that would not fit, since Linux kills a process that runs out of memory."""

import math
import threading
from pathlib import Path

from imgsvd.errors import LimitError

_TRIFLE = 200_000_000
_CGROUP = Path("/sys/fs/cgroup")
_this_thread = threading.local()


def limit_this_thread(allowance: float) -> None:
    """Refuse more than this from now on, because other threads or processes need their share."""
    _this_thread.allowance = allowance


def free_memory() -> int:
    """Bytes that can still be had, within a container's limit if there is one."""
    import psutil

    free = int(psutil.virtual_memory().available)
    try:
        limit = int((_CGROUP / "memory.max").read_text())
    except (OSError, ValueError):
        return free
    return min(free, limit - int(psutil.Process().memory_info().rss))


def require_memory(needed: float, what: str) -> None:
    if needed <= _TRIFLE:
        return
    free = min(free_memory(), getattr(_this_thread, "allowance", math.inf))
    if needed > free:
        raise LimitError(
            f"{what} needs about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
            "Close other programs or use a smaller image."
        )
