"""From a conformed picture to a file's bytes."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

from imgsvd.base.memory import require_memory
from imgsvd.base.saving import reported_as_write_error
from imgsvd.data.dataset import Dataset
from imgsvd.data.picture import Picture
from imgsvd.errors import ImgsvdError, WriteError
from imgsvd.formats.library_logs import quiet_libraries
from imgsvd.formats.record import Format, Mode


def encode(picture: Picture, format: Format, mode: Mode, setting: int = 0) -> bytes:
    """Write what `conform` returned. Alpha is lossless in every format that holds it."""
    require_memory(format.working_memory * picture.nbytes, f"Writing {format.name}")
    with reported(picture, format):
        return mode.write(picture, setting)


@contextmanager
def reported(dataset: Dataset, format: Format) -> Iterator[None]:
    try:
        with quiet_libraries():
            yield
    except ImgsvdError:
        raise
    except OSError as error:
        if error.errno:  # It is the disk that failed, not the encoder.
            with reported_as_write_error("The result"):
                raise
        raise _failure(dataset, format, error) from error
    except (RuntimeError, ValueError, MemoryError, struct.error) as error:
        raise _failure(dataset, format, error) from error


def _failure(dataset: Dataset, format: Format, error: Exception) -> WriteError:
    return WriteError(
        f"The {format.name} encoder failed on {dataset.width:,} × {dataset.height:,} pixels "
        f"({str(error) or 'out of memory'}). Try another format."
    )
