"""Keeping the decoders' log messages off the terminal.

The filter acts only in a thread that is inside `captured_logs`, so a program that uses these
libraries itself still hears from them.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_messages: ContextVar[list[str] | None] = ContextVar("messages", default=None)


def _pass_unless_captured(record: logging.LogRecord) -> bool:
    messages = _messages.get()
    if messages is not None:
        messages.append(record.getMessage())
    return messages is None


for _library in ("imagecodecs", "tifffile"):
    logging.getLogger(_library).addFilter(_pass_unless_captured)


@contextmanager
def captured_logs() -> Iterator[list[str]]:
    messages: list[str] = []
    token = _messages.set(messages)
    try:
        yield messages
    finally:
        _messages.reset(token)
