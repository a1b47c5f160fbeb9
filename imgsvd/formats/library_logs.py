"""Keeping the decoders' log messages off the terminal.

The filter acts only in a thread that is inside `quiet_libraries`, so a program that uses these
libraries itself still hears from them.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_quiet = ContextVar("is_quiet", default=False)

for _library in ("imagecodecs", "tifffile"):
    logging.getLogger(_library).addFilter(lambda _: not _is_quiet.get())


@contextmanager
def quiet_libraries() -> Iterator[None]:
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)
