"""Reading a header whose fields are not whole bytes."""

from typing import Literal

from imgsvd.formats.damage import CutShortError


class Bits:
    """Fields of any width, from the lowest bit of each byte or, if "big", the highest."""

    def __init__(self, data: bytes, order: Literal["little", "big"]) -> None:
        self._value, self._order, self._left = int.from_bytes(data, order), order, 8 * len(data)

    def take(self, count: int = 1) -> int:
        self._left -= count
        if self._left < 0:
            raise CutShortError
        if self._order == "big":
            taken, self._value = divmod(self._value, 1 << self._left)
        else:
            self._value, taken = divmod(self._value, 1 << count)
        return taken
