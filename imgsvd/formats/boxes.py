"""The boxes of AVIF, HEIC and JPEG XL files, for the metadata that their decoders keep back."""

import io
from collections.abc import Iterator

from imgsvd.data.metadata.record import Attachment
from imgsvd.formats.damage import CutShortError, DamageError

_USUAL_BOXES = (b"ftyp", b"meta", b"moov", b"mdat", b"free", b"skip")


def boxes(content: bytes, start: int = 0) -> Iterator[tuple[bytes, slice]]:
    """Each box's type, and where its body is. Bytes after the last box are ignored."""
    while len(kind := content[start + 4 : start + 8]) == 4:
        length, header = int.from_bytes(content[start : start + 4]), 8
        if length == 1:
            length, header = int.from_bytes(content[start + 8 : start + 16]), 16
        length = length or len(content) - start
        if start + length > len(content) and kind in (b"meta", b"mdat", b"jxlc", b"jxlp"):
            raise CutShortError
        if not header <= length <= len(content) - start:
            return
        yield kind, slice(start + header, start + length)
        start += length


def find(content: bytes, *path: bytes, start: int = 0) -> bytes:
    """The body of the first box along this path of types, or nothing."""
    for kind, body in boxes(content, start):
        if kind == path[0]:
            return find(content[body], *path[1:]) if path[1:] else content[body]
    return b""


def box(kind: bytes, *parts: bytes) -> bytes:
    return b"".join([(8 + sum(map(len, parts))).to_bytes(4), kind, *parts])


class _Fields(io.BytesIO):
    """The big-endian numbers of a box that begins with a version and flags."""

    def __init__(self, body: bytes) -> None:
        super().__init__(body)
        self.version, self.flags = self.number(1), self.number(3)

    def number(self, size: int) -> int:
        if len(field := self.read(size)) < size:
            raise DamageError("its header is incomplete")
        return int.from_bytes(field)


class PrimaryItem:
    """The main picture of an AVIF or HEIC file."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._meta = dict.fromkeys((b"pitm", b"iprp", b"iinf", b"iloc", b"idat", b"iref"), b"")
        meta = next((content[body] for kind, body in list(boxes(content)) if kind == b"meta"), b"")
        self._meta |= {kind: meta[body] for kind, body in boxes(meta, 4)}
        self.id = int.from_bytes(self._meta[b"pitm"][4:])
        self.properties = [(kind, body) for kind, body, _ in self.properties_of(self.id)]

    def property(self, kind: bytes, prefix: bytes = b"") -> bytes:
        matches = (body for k, body in self.properties if k == kind and body.startswith(prefix))
        return next(matches, prefix)[len(prefix) :]

    def profile(self) -> bytes:
        return self.property(b"colr", b"prof") or self.property(b"colr", b"rICC")

    def code_points(self) -> tuple[int, int]:
        nclx = self.property(b"colr", b"nclx")
        return int.from_bytes(nclx[:2]), int.from_bytes(nclx[2:4])

    def extras(self) -> tuple[Attachment, ...]:
        """What the file holds beside the picture and its alpha."""
        marks = {
            "gain map": (b"hdrgainmap", b"tmap"),
            "depth map": (b"auxiliary:depth", b"auxid:2"),
            "thumbnail": (b"thmb",),
        }
        listed = self._meta[b"iprp"] + self._meta[b"iinf"] + self._meta[b"iref"]
        names = [name for name, words in marks.items() if any(word in listed for word in words)]
        for kind, _ in boxes(self._content):
            if kind in (b"mpvd", b"sefd"):
                names.append("video")
            elif kind not in _USUAL_BOXES:
                names.append(f"box “{kind.decode('latin-1')}”")
        return tuple(map(Attachment, names))

    def first_of_type(self, item_type: bytes) -> bytes:
        """The first item of this type, such as b"Exif", or nothing."""
        return next((self.data_of(item) for item, kind in self.items() if kind == item_type), b"")

    def items(self) -> Iterator[tuple[int, bytes]]:
        """The number and type of every item in the file."""
        listing = self._meta[b"iinf"]
        for _, body in boxes(listing, 6 if listing[:1] == b"\0" else 8):
            entry = _Fields(listing[body])
            item, _protection = entry.number(4 if entry.version > 2 else 2), entry.number(2)
            yield item, entry.read(4)

    def references(self) -> Iterator[tuple[bytes, int, list[int]]]:
        """Each link's type, the item that it leads from, and those that it leads to."""
        listing = self._meta[b"iref"]
        size = 2 if listing[:1] == b"\0" else 4
        for kind, body in boxes(listing, 4):
            fields = _Fields(bytes(4) + listing[body])
            yield kind, fields.number(size), [fields.number(size) for _ in range(fields.number(2))]

    def properties_of(self, wanted: int) -> Iterator[tuple[bytes, bytes, bool]]:
        """Each property's type and body, and whether a reader must understand it."""
        if not (links := find(self._meta[b"iprp"], b"ipma")):
            return
        store = find(self._meta[b"iprp"], b"ipco")
        known = [(kind, store[body]) for kind, body in boxes(store)]
        fields = _Fields(links)
        size, mask = (2, 0x7FFF) if fields.flags & 1 else (1, 0x7F)
        for _ in range(fields.number(4)):
            item = fields.number(4 if fields.version else 2)
            indices = [fields.number(size) for _ in range(fields.number(1))]
            if item == wanted:
                valid = (index for index in indices if 0 < index & mask <= len(known))
                yield from ((*known[(index & mask) - 1], index > mask) for index in valid)

    def data_of(self, wanted: int) -> bytes:
        fields = _Fields(self._meta[b"iloc"])
        offset_size, length_size = divmod(fields.number(1), 16)
        base_size, index_size = divmod(fields.number(1), 16)
        id_size = 4 if fields.version == 2 else 2
        for _ in range(fields.number(id_size)):
            item = fields.number(id_size)
            is_inline = fields.version and fields.number(2) & 15 == 1
            store = self._meta[b"idat"] if is_inline else self._content
            _reference, base = fields.number(2), fields.number(base_size)
            extents = []
            for _ in range(fields.number(2)):
                fields.number(index_size if fields.version else 0)
                start = base + fields.number(offset_size)
                extents.append(slice(start, start + fields.number(length_size)))
            if item == wanted:
                return b"".join(store[extent] for extent in extents)
        return b""
