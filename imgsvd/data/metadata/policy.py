"""How much of a picture's metadata an export passes on."""

from dataclasses import replace

from imgsvd.data.calibration import Calibration
from imgsvd.data.metadata import exif, xmp
from imgsvd.data.picture import Picture, Withheld

LEVELS = ("safe", "all", "none")


def with_tags(
    picture: Picture, tags: exif.Tags, extras: list[str], gain_map: Picture | None
) -> Picture:
    """What is safe to pass on becomes the picture's own, and what is personal is held back."""
    safe, whole = tags.sifted(), tags.sifted(keeps_personal=True)
    names = (*tags.personal_names, *extras)
    withheld = Withheld(names, whole.to_block(), xmp.to_packet(whole.properties), gain_map)
    return replace(
        picture,
        exif=safe.to_block(),
        xmp=xmp.to_packet(safe.properties),
        had_location=tags.has_location,
        withheld=withheld,
    )


def at_level(picture: Picture, level: str) -> Picture:
    """The picture with just the metadata to write, and in `withheld.names` what that leaves out."""
    if picture.withheld is None:  # A caller built it, so nothing has been sifted yet.
        tags = exif.read_tags(picture.exif)
        tags.add_xmp(picture.xmp)
        picture = with_tags(picture, tags, [], None)
    held = picture.withheld or Withheld()
    if level == "all":
        names = tuple(name for name in held.names if name not in xmp.PERSONAL)
        held = replace(held, names=names)
        return replace(
            picture,
            exif=held.exif,
            xmp=held.xmp,
            keeps_personal=True,
            had_location=False,
            withheld=held,
        )
    if level == "none":
        marker = picture.calibration.no_data if picture.calibration else None
        calibration = None if marker is None else Calibration(no_data=marker)
        return replace(
            picture, exif=None, xmp=None, dpi=None, calibration=calibration, withheld=Withheld()
        )
    return picture
