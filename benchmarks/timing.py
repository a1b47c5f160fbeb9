"""Medians taken side by side, printed as Markdown rows."""

import re
import statistics
import time
from pathlib import Path

_MOST_RUNS = 7
_SECONDS_A_SIDE = 8


def heading(title):
    print(f"\n### {title}\n\n| What | Image | imgsvd | Peer | Its time | Ratio | Peak MB |")
    print("|---|---|--:|---|--:|--:|--:|", flush=True)


def row(what, image, ours, peer="", theirs=None, peak=None):
    times = f"{duration(theirs)} | {theirs / ours:.1f}" if theirs else " | "
    memory = "" if peak is None else f"{peak / 1e6:.0f}"
    print(f"| {what} | {image} | {duration(ours)} | {peer} | {times} | {memory} |", flush=True)


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.{int(seconds < 0.1)}f} ms"


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def reset_peak():
    Path("/proc/self/clear_refs").write_text("5")


def peak():
    """The whole process's highest resident memory since `reset_peak`, in bytes."""
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def medians(*sides):
    """Take turns, until each side has had its runs or its time. The first has at least three."""
    times = [[] for _ in sides]
    for run in range(_MOST_RUNS):
        for side, taken in zip(sides, times, strict=True):
            if sum(taken) < _SECONDS_A_SIDE or (taken is times[0] and run < 3):
                time.sleep(0.15)  # BLAS threads spin for a while after the other side's last call.
                taken.append(seconds(side))
    return [statistics.median(taken) for taken in times]


def compare(what, image, ours, peers=None):
    """Print a row for each peer, and return their times by name."""
    peers, peaks = peers or {}, []

    def watched():
        reset_peak()
        ours()
        peaks.append(peak())

    our_time, *their_times = medians(watched, *peers.values())
    times = dict(zip(peers, their_times, strict=True))
    for name, theirs in times.items() or [("", None)]:
        row(what, image, our_time, name, theirs, min(peaks))
    return times
