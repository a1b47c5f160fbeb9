"""From a conformed picture to a file's bytes."""

from imgsvd.base.memory import require_memory
from imgsvd.data.picture import Picture
from imgsvd.errors import WriteError
from imgsvd.formats.library_logs import quiet_libraries
from imgsvd.formats.record import Format, Mode


def encode(picture: Picture, format: Format, mode: Mode, setting: int = 0) -> bytes:
    """Write what `conform` returned. Alpha is lossless in every format that holds it."""
    require_memory(format.working_memory * picture.values.nbytes, f"Writing {format.name}")
    try:
        with quiet_libraries():
            return mode.write(picture, setting)
    except (OSError, RuntimeError, ValueError, MemoryError) as error:
        raise WriteError(
            f"The {format.name} encoder failed on {picture.width:,} × {picture.height:,} pixels "
            f"({str(error) or 'out of memory'}). Try another format."
        ) from error
