"""imgsvd's own format. `export.isvd` chooses how it is written."""

from imgsvd.files.content import Content
from imgsvd.files.formats.record import Format, Holds
from imgsvd.picture import Picture


def read(content: Content) -> Picture:
    from imgsvd import codec

    return codec.decode(content[:])


def repack(content: bytes, picture: Picture) -> bytes:
    from imgsvd.codec import container

    header, contents = container.unpack(content)
    metadata = container.pack_metadata(picture)
    return container.pack(header, metadata, bytes(contents.alpha), bytes(contents.payload))


ISVD = Format(
    "ISVD",
    (".isvd",),
    rb"\x89ISVD\n",
    read,
    repack=repack,
    holds=Holds.CODED_PICTURE,
    title="imgsvd (.isvd)",
    hint="Other programs cannot open .isvd files: only imgsvd can.",
)
