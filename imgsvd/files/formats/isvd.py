"""imgsvd's own format. `export.isvd` chooses how it is written."""

from imgsvd.files.content import Content
from imgsvd.files.formats.record import Format, Holds
from imgsvd.picture import Picture


def read(content: Content) -> Picture:
    from imgsvd import codec

    return codec.decode(content[:])


ISVD = Format(
    "ISVD",
    (".isvd",),
    rb"\x89ISVD\n",
    read,
    holds=Holds.CODED_PICTURE,
    title="imgsvd (.isvd)",
    hint="Other programs cannot open .isvd files: only imgsvd can.",
)
