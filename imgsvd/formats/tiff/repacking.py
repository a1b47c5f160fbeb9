"""A TIFF's own strips or tiles, under new tags."""

import io

import tifffile
from tifffile import COMPRESSION, PREDICTOR

from imgsvd.data.dataset import Dataset
from imgsvd.data.metadata import directories, exif
from imgsvd.formats.bytesource import ByteSource
from imgsvd.formats.tiff import tags
from imgsvd.formats.tiff.series import series_of
from imgsvd.formats.tiff.writer import plain_description


def is_misread_by_imagej(content: bytes) -> bool:
    page = tifffile.TiffFile(io.BytesIO(content)).pages.first
    is_deflated = page.compression in (COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE)
    return is_deflated and page.predictor == PREDICTOR.HORIZONTAL


def repack(content: bytes, dataset: Dataset) -> bytes | None:
    # ImageJ's and OME's descriptions go with their own ways of laying the pages out.
    if any(each.meaning.convention or each.mask is not None for each in dataset.series):
        return None
    source = ByteSource(content)
    every = series_of(tifffile.TiffFile(source.stream()), source)
    if len(every) != len(dataset.series) or sum(each.is_stack for each in dataset.series) > 1:
        return None
    file, reader = io.BytesIO(), directories.Reader(content)
    writer = directories.Writer(file, content[:4])
    said = dataset.metadata.tags.holding_xmp()
    subdirectories = said.subdirectories("<" if content[:2] == b"II" else ">")
    opening = said.main | plain_description(dataset)
    every_page = list(directories.pages(content))
    for series, own in zip(every, dataset.series, strict=True):
        stored_pages = [reader.directory(page.offset) for page in series.pages]
        if len(every) == 1 and series.start is not None:  # Only its first page is listed.
            stored_pages = every_page
        bands = series.first.samplesperpixel - (own.opacity is not None)
        opening |= tags.describing(own, bands, has_own_words=False)
        for stored in stored_pages:
            page = tags.of_every_page(own, exif.Tags(stored).orientation) | opening
            page |= {tag: stored[tag] for tag in stored.keys() & tags.CODING}
            places, lengths = tags.STRIPS, tags.STRIP_LENGTHS
            if places not in stored:
                places, lengths = tags.TILES, tags.TILE_LENGTHS
            pairs = zip(stored[places].words.tolist(), stored[lengths].words.tolist(), strict=True)
            page[places], page[lengths] = writer.add_data(content[at : at + n] for at, n in pairs)
            writer.add_page(page, subdirectories)
            opening, subdirectories = {}, {}
    return file.getvalue()
