"""Everything that a user can get wrong. A message names the value, the cause and what to do."""


class ImgsvdError(Exception):
    """Base of every error that imgsvd raises on purpose."""


class ArgumentError(ImgsvdError, ValueError):
    """A value is out of range, or options conflict."""


class ReadError(ImgsvdError):
    """A source is missing, damaged or of a kind that is not supported."""


class WriteError(ImgsvdError):
    """A destination cannot be written, or its format cannot hold the picture."""


class LimitError(ImgsvdError):
    """The job is past the pixel limit or needs more memory than is free."""


class TargetError(ImgsvdError):
    """No file reaches the size or quality that was asked for."""


def explained(error: Exception) -> str:
    """A message for the user, whatever the error."""
    if isinstance(error, ImgsvdError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other programs and try again."
    return f"Something went wrong inside imgsvd ({type(error).__name__}: {error})."
