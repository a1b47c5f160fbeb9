"""imgsvd's own format. `export.isvd` chooses how it is written."""

from dataclasses import replace

from imgsvd.data.metadata import exif, policy
from imgsvd.data.picture import Picture
from imgsvd.formats.content import Content
from imgsvd.formats.raster import with_missing
from imgsvd.formats.record import Format, Holds


def read(content: Content) -> Picture:
    from imgsvd import codec

    picture = with_missing(codec.decode(content))
    return policy.with_tags(picture, exif.read_tags(picture.exif), [], None)


def as_stored(picture: Picture) -> Picture:
    """The container has one block for tags, so XMP is a tag, as in TIFF."""
    tags = exif.tags_to_write(picture, with_dpi=False).holding_xmp(picture.xmp)
    return replace(picture, exif=tags.to_block())


def repack(content: bytes, picture: Picture) -> bytes:
    from imgsvd.codec import container

    header, contents = container.unpack(content)
    metadata = container.pack_metadata(as_stored(picture))
    metadata += container.pack_more(picture, bytes(contents.apart)) if header.version > 1 else b""
    return container.pack(header, metadata, bytes(contents.alpha), bytes(contents.payload))


ISVD = Format(
    "ISVD",
    (".isvd",),
    rb"\x89ISVD\n",
    read,
    repack=repack,
    holds_frames=True,
    holds_missing=True,
    holds_calibration=True,
    holds=Holds.CODED_PICTURE,
    title="imgsvd (.isvd)",
    hint="Other programs cannot open .isvd files: only imgsvd can.",
)
