"""How much of a dataset's meaning and metadata an export passes on."""

import re
from dataclasses import replace
from typing import TypeVar

from imgsvd.data.dataset import Dataset
from imgsvd.data.meaning import Channel, Meaning
from imgsvd.data.metadata.exif import Tags
from imgsvd.data.metadata.record import Metadata

LEVELS = ("safe", "all", "none")
_FOLDERS = re.compile(r"^(?:[A-Za-z]:|~)?[\\/].*[\\/]")

Data = TypeVar("Data", bound=Dataset)


def at_level(dataset: Data, level: str) -> Data:
    """The dataset with just what is to be written. A writer passes on all that it is given."""
    if level == "safe" and not dataset.others:
        # A name that tells no series apart is free text, and often a path.
        dataset = dataset.changed(meaning=replace(dataset.meaning, name=""))
    return _at_level(dataset, level)


def _at_level(dataset: Data, level: str) -> Data:
    meaning, metadata = dataset.meaning, dataset.metadata
    if level == "all":
        writable = tuple(each for each in metadata.attachments if each.slot)
        metadata = Metadata(metadata.tags.sifted(keeps_personal=True), writable, metadata.gain_map)
    elif level == "safe":
        metadata = Metadata(metadata.tags.sifted(), (), metadata.gain_map)
        # ImageJ puts whole headers, with people's names, after a label's first line.
        labels = tuple(_FOLDERS.sub("", label.partition("\n")[0]) for label in meaning.labels)
        meaning = replace(meaning, labels=labels, name=_FOLDERS.sub("", meaning.name))
    else:
        metadata, meaning = Metadata(Tags()), _what_values_need(meaning)
    others = tuple(_at_level(other, level) for other in dataset.others)
    return dataset.changed(meaning=meaning, metadata=metadata, others=others)


def _what_values_need(meaning: Meaning) -> Meaning:
    return Meaning(
        channels=(Channel(table=meaning.table),) if meaning.table else (),
        durations=meaning.durations,
        plays=meaning.plays,
        no_data=meaning.no_data,
        coloring=meaning.coloring,
        orientation=meaning.orientation,
    )
