"""The text of an ENVI header: names and values, of which lists stand in braces."""

import re

from imgsvd.data.metadata.xmp import as_text

_FIELD = re.compile(r"^[ \t]*([^=;\n]+?)[ \t]*=[ \t]*(\{[^}]*\}|[^\n]*)", re.MULTILINE)


def fields_of(header: bytes) -> dict[str, str]:
    """By their names in lower case. A list keeps its braces."""
    is_wide = header.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = header.decode("utf-16", "replace") if is_wide else as_text(header)
    lines = text.replace("\r\n", "\n").replace("\r", "\n")
    return {" ".join(name.lower().split()): value.strip() for name, value in _FIELD.findall(lines)}


def unbraced(value: str) -> str:
    return value.removeprefix("{").removesuffix("}").strip()


def items_of(value: str) -> list[str]:
    items = [item.strip() for item in unbraced(value).split(",")]
    return items if items[-1] else items[:-1]


def braced(items: list[str]) -> str:
    """A comma or a brace in an item would end it, and the format has no escape."""
    return "{" + ", ".join(re.sub(r"[,{}\n]", " ", item) for item in items) + "}"


def text_of(fields: dict[str, str]) -> bytes:
    return "".join(["ENVI\n", *(f"{name} = {value}\n" for name, value in fields.items())]).encode()
