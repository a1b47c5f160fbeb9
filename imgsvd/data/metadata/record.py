"""What a file holds besides its values and their meaning."""

from dataclasses import dataclass, field
from typing import Literal

from imgsvd.data.metadata.exif import Tags

Slot = Literal["text", "tiff", "imagej", "ome", "gdal", "envi"]


@dataclass(frozen=True)
class Attachment:
    """Free text, a maker's description, or anything else that imgsvd does not interpret."""

    name: str
    """As a report names it."""
    slot: Slot | None = None
    """The kind of place that it can be written to. None if it is never passed on."""
    key: str = ""
    """Its place among others of that kind."""
    content: bytes = field(default=b"", repr=False)

    @property
    def is_text(self) -> bool:
        """Whether any format that holds free text could carry it."""
        try:
            return bool(self.slot) and "\0" not in self.content.decode()
        except UnicodeDecodeError:
            return False


def text_attachment(keyword: str, text: str) -> Attachment:
    name = "comment" if keyword == "Comment" else f"text “{keyword}”"
    return Attachment(name, "text", keyword, text.encode(errors="replace"))


@dataclass(frozen=True)
class GainMap:
    """The second picture that brightens a photograph on an HDR screen."""

    jpeg: bytes = field(repr=False)
    orientation: int
    """The turn that makes it upright."""


@dataclass(frozen=True, eq=False)
class Metadata:
    tags: Tags = field(default_factory=Tags)
    attachments: tuple[Attachment, ...] = ()
    gain_map: GainMap | None = None

    def in_slot(self, slot: Slot) -> dict[str, bytes]:
        return {each.key: each.content for each in self.attachments if each.slot == slot}
