"""Formats that imgsvd does not read, so that they are refused by name and not as damaged."""

import re
import zlib
from contextlib import suppress

SIGNATURE_BYTES = 1024

_DICOM = rb".{128}DICM"
_AS_ARRAY = "Load it with {}, and give imgsvd the array in Python."
_AS_PICTURE = "Export it as PNG or TIFF first."
_KNOWN = {
    _DICOM: ("a DICOM file", _AS_ARRAY.format("pydicom")),
    rb"SIMPLE  =": ("a FITS file", _AS_ARRAY.format("astropy")),
    rb".{344}n[i+]1\0|....n[i+]2\0": ("a NIfTI file", _AS_ARRAY.format("nibabel")),
    rb"MATLAB 7\.3": ("a MATLAB 7.3 file, which is HDF5", _AS_ARRAY.format("h5py")),
    rb"(.{512})?\x89HDF": ("an HDF5 or NetCDF-4 file", _AS_ARRAY.format("h5py or xarray")),
    rb"\x0e\x03\x13\x01": ("an HDF4 file", _AS_ARRAY.format("pyhdf")),
    rb"CDF[\x01\x02\x05]": ("a NetCDF file", _AS_ARRAY.format("xarray")),
    rb"ZISRAWFILE": ("a Zeiss CZI file", _AS_ARRAY.format("czifile")),
    rb"\xda\xce\xbe\x0a": ("a Nikon ND2 file", _AS_ARRAY.format("nd2")),
    rb".{208}MAP ": ("an MRC file", _AS_ARRAY.format("mrcfile")),
    rb"%PDF-": ("a PDF document", _AS_PICTURE),
    rb"(\xef\xbb\xbf)?\s*(<[?!].*?)?<svg\b": ("an SVG drawing", _AS_PICTURE),
    rb"%!PS|\xc5\xd0\xd3\xc6": ("a PostScript file", _AS_PICTURE),
    rb"8BPS": ("a Photoshop document", _AS_PICTURE),
    rb"v/1\x01": ("an OpenEXR file", _AS_PICTURE),
    rb"#\?(RADIANCE|RGBE)": ("a Radiance HDR file", _AS_PICTURE),
    rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51": ("a JPEG 2000 file", _AS_PICTURE),
    rb"\0\0\x01\0[^\0]\0": ("a Windows icon", _AS_PICTURE),
    rb"....ftypcrx |FUJIFILMCCD|IIRO|IIU\0": ("a camera raw file", "Develop it to TIFF first."),
    rb"....ftyp|\x1a\x45\xdf\xa3|RIFF....AVI ": ("a video", "Export its frames as pictures first."),
    rb"PK\x03\x04": ("a ZIP archive, as an .npz is", "Unpack it, or load it with numpy."),
    rb"\x1f\x8b": ("a gzip archive", "Unpack it first."),
}


def is_dicom(start: bytes) -> bool:
    """Its first bytes are free, and often those of a TIFF that is no longer there."""
    return re.match(_DICOM, start, re.DOTALL) is not None


def refusal_of(start: bytes) -> str | None:
    """The message for a file that begins so, if its format is known."""
    if start.startswith(b"\x1f\x8b"):  # NIfTI and FITS are mostly kept so.
        with suppress(zlib.error):
            inside = zlib.decompressobj(31).decompress(start, SIGNATURE_BYTES)
            if not inside.startswith(b"\x1f\x8b") and (refusal := refusal_of(inside)):
                return refusal
    for signature, (name, advice) in _KNOWN.items():
        if re.match(signature, start, re.DOTALL):
            return f"It is {name}, which imgsvd does not read. {advice}"
    return None
