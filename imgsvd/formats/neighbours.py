"""Files beside an image that say where it lies or what it means. They are named, not read."""

import os
from pathlib import Path

from imgsvd.data.metadata.record import Attachment

_IN_PLACE_OF_THE_EXTENSION = (".wld", ".prj", ".rpb", ".RPB", ".xmp")
_AFTER_THE_EXTENSION = (".aux.xml", ".msk", ".xmp", "w")


def beside(path: Path | None) -> list[Attachment]:
    if path is None or len(path.suffix) < 3:
        return []
    world_file = f".{path.suffix[1]}{path.suffix[-1]}w"
    endings = (world_file, world_file.upper(), *_IN_PLACE_OF_THE_EXTENSION)
    names = [path.stem + ending for ending in endings]
    names += [path.name + ending for ending in _AFTER_THE_EXTENSION]
    found = {name.lower(): name for name in names if os.path.isfile(path.with_name(name))}
    return [
        Attachment("mask" if name.endswith(".msk") else f"the file {name} beside it")
        for name in found.values()
    ]
