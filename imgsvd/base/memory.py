"""Refusing work that would not fit, since Linux kills a process that runs out of memory."""

import math
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from imgsvd.errors import LimitError

_TRIFLE = 200_000_000
_CGROUP = Path("/sys/fs/cgroup")
_OWN_GROUPS = Path("/proc/self/cgroup")
# For versions 2 and 1.
_CGROUP_FILES = (
    ("", "memory.max", "memory.current", ""),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)
_this_thread = threading.local()


def limit_this_thread(allowance: float) -> None:
    """Refuse more than this from now on, because other threads or processes need their share."""
    _this_thread.allowance = allowance


def free_memory() -> int:
    """Bytes that can still be had, within a container's limit if there is one."""
    import psutil

    system = psutil.virtual_memory()
    if sys.platform == "darwin":
        # macOS keeps little memory free, and compresses or swaps all that is not wired down.
        return int(system.total - system.wired)
    return min([int(system.available), *_room_in_containers()])


def _room_in_containers() -> Iterator[int]:
    """Every control group above this process limits all its processes together."""
    own = [""]
    with suppress(OSError):
        own += [line.split(":")[-1].strip("/") for line in _OWN_GROUPS.read_text().splitlines()]
    groups = {group for name in own for group in (Path(name), *Path(name).parents)}
    for group, (root, limit, used, cache) in product(groups, _CGROUP_FILES):
        folder = _CGROUP / root / group
        with suppress(OSError, ValueError):
            room = int((folder / limit).read_text()) - int((folder / used).read_text())
            counts = dict(
                line.split() for line in (folder / "memory.stat").read_text().splitlines()
            )
            # Cached files give way.
            yield room + sum(
                int(counts.get(f"{cache}{state}_file", 0)) for state in ("active", "inactive")
            )


def require_memory(needed: float, what: str) -> None:
    if needed <= _TRIFLE:
        return
    free = min(free_memory(), getattr(_this_thread, "allowance", math.inf))
    if needed > free:
        raise LimitError(
            f"{what} needs about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
            "Close other programs or use a smaller image."
        )
