"""XMP and IPTC: the properties that may be passed on, read by libraries and written anew."""

import re
from contextlib import suppress
from html import escape
from xml.etree import ElementTree

Properties = dict[str, list[str]]
"""Values by their prefixed names, such as "dc:creator"."""

_ADOBE = "http://ns.adobe.com/"
_SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": _ADOBE + "xap/1.0/",
    "xmpRights": _ADOBE + "xap/1.0/rights/",
    "photoshop": _ADOBE + "photoshop/1.0/",
    "exif": _ADOBE + "exif/1.0/",
    "hdrgm": _ADOBE + "hdr-gain-map/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
}
_PREFIXES = {f"{{{space}": prefix for prefix, space in _SPACES.items()}
SAFE = re.compile(
    r"dc:(creator|rights|date)$|xmp:(Create|Modify)Date|photoshop:(DateCreated|Credit)"
    r"|exif:DateTime|xmpRights:(Marked|UsageTerms|WebStatement)|GPano:"
)
PERSONAL = {
    "caption": re.compile(r"dc:(description|title)|photoshop:Headline"),
    "keywords": re.compile(r"dc:subject"),
    "rating": re.compile(r"xmp:(Rating|Label)"),
    "location": re.compile(r"exif:GPS|photoshop:(City|State|Country)|Iptc4xmpCore:Location"),
}
_LAYOUT = re.compile(r"rdf:|hdrgm:|other:(Directory|Orientation|.Resolution|ResolutionUnit)$")
_LISTS = {"dc:creator": "Seq", "dc:date": "Seq", "dc:subject": "Bag"}
_LISTS |= dict.fromkeys(("dc:rights", "dc:description", "dc:title", "xmpRights:UsageTerms"), "Alt")
_IPTC = {80: "dc:creator", 116: "dc:rights", 110: "photoshop:Credit", 55: "photoshop:DateCreated"}
_IPTC |= {120: "dc:description", 5: "dc:title", 105: "photoshop:Headline", 25: "dc:subject"}
_IPTC |= {90: "photoshop:City", 95: "photoshop:State", 101: "photoshop:Country"}
_IPTC_RESOURCE = b"\4\4"
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# All of it must fit in one JPEG segment.
_LONGEST = 60_000


def read(packet: bytes | str | None) -> Properties:
    text = packet if isinstance(packet, str) else as_text(packet or b"")
    found: Properties = {}
    # Without what comes before, no entity can be declared.
    body = re.search(r"<((?:\w+:)?(?:xmpmeta|RDF))\b.*</\1>", text, re.DOTALL)
    with suppress(ElementTree.ParseError):
        root = ElementTree.fromstring(_NOT_IN_XML.sub("", body[0]) if body else "")
        # Only the picture's own properties, not those of what it was made from.
        for record in (each for rdf in root.iter(f"{{{_SPACES['rdf']}}}RDF") for each in rdf):
            values = {name: [value] for name, value in record.attrib.items()}
            values |= {
                part.tag: [t.strip() for t in part.itertext() if t.strip()] for part in record
            }
            for name, texts in values.items():
                space, _, local = name.partition("}")
                if texts:
                    found[f"{_PREFIXES.get(space, 'other')}:{local}"] = texts
    return found


def read_resources(resources: bytes) -> Properties:
    """The IPTC record among Photoshop's resources. Each has a number, a name and a length."""
    start = 0
    while resources[start : start + 4] == b"8BIM" and start + 8 < len(resources):
        name_end = start + 6 + (resources[start + 6] + 2) // 2 * 2
        body = name_end + 4
        length = int.from_bytes(resources[name_end:body])
        if resources[start + 4 : start + 6] == _IPTC_RESOURCE:
            return read_iptc(resources[body : body + length])
        start = body + length + length % 2
    return {}


def read_iptc(block: bytes) -> Properties:
    from PIL import Image, IptcImagePlugin, JpegImagePlugin

    # Pillow offers its parser only for an image that holds the block.
    holder = JpegImagePlugin.JpegImageFile.__new__(JpegImagePlugin.JpegImageFile)
    Image.Image.__init__(holder)
    holder.info["photoshop"] = {0x0404: block}
    found: Properties = {}
    with suppress(Exception):  # It raises many types on damage, which must not cost the picture.
        for (record, number), value in (IptcImagePlugin.getiptcinfo(holder) or {}).items():
            if record == 2 and number and value:
                values = value if isinstance(value, list) else [value]
                found[_IPTC.get(number, f"other:iptc{number}")] = list(map(as_text, values))
    if date := found.get("photoshop:DateCreated"):
        date[0] = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", date[0])
    return found


def as_text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def group_of(name: str) -> str | None:
    """What a report calls a property. None for one that only describes its file's layout."""
    if _LAYOUT.match(name):
        return None
    groups = {"XMP": SAFE} | PERSONAL
    return next((group for group, pattern in groups.items() if pattern.match(name)), "other XMP")


def sifted(properties: Properties, *, keeps_personal: bool) -> Properties:
    patterns = [SAFE, *(PERSONAL.values() if keeps_personal else ())]
    return {name: v for name, v in properties.items() if any(p.match(name) for p in patterns)}


def to_packet(properties: Properties, more: str = "") -> bytes | None:
    """`more` is XML to follow the properties."""
    kept, room = {}, _LONGEST
    for name, values in properties.items():
        element = _element(
            name, [escape(_NOT_IN_XML.sub("", value), quote=False) for value in values]
        )
        if len(element.encode()) < room:
            kept[name], room = element, room - len(element.encode())
    if not kept:
        return None
    prefixes = sorted({name.partition(":")[0] for name in kept})
    spaces = "".join(f' xmlns:{prefix}="{_SPACES[prefix]}"' for prefix in prefixes)
    # Readers of gain maps and panoramas expect simple values as attributes.
    simple = "".join(text for text in kept.values() if text.startswith(" "))
    lists = "".join(text for text in kept.values() if not text.startswith(" "))
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_SPACES["rdf"]}">'
        f"<rdf:Description{spaces}{simple}>{lists}{more}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def _element(name: str, texts: list[str]) -> str:
    kind = _LISTS.get(name, "Seq" if len(texts) > 1 else None)
    if kind is None:
        return ' {}="{}"'.format(name, texts[0].replace('"', "&quot;"))
    start = '<rdf:li xml:lang="x-default">' if kind == "Alt" else "<rdf:li>"
    items = "".join(f"{start}{text}</rdf:li>" for text in texts[: 1 if kind == "Alt" else None])
    return f"<{name}><rdf:{kind}>{items}</rdf:{kind}></{name}>"
