"""What a measurement's pixels stand for: their size, their place on Earth, and "no data"."""

import re
from dataclasses import dataclass, field, replace

PIXEL_SCALE, TIEPOINTS, TRANSFORMATION, GEO_KEYS = "33550", "33922", "34264", "34735"
_BAND_ITEMS = "42112"
_RASTER_TYPE, _PIXEL_IS_POINT = 1025, 2


@dataclass(frozen=True)
class Calibration:
    pixel_size: tuple[float, float] | None = None
    """Across and down, in `unit`."""
    unit: str = ""
    z_step: float | None = None
    time_step: float | None = None
    time_unit: str = ""
    convention: str = ""
    """How its TIFF said so: "imagej", "ome", or nothing."""
    geo_tags: dict[str, list[float] | str] = field(default_factory=dict)
    """GeoTIFF's and GDAL's tags, by their numbers."""
    no_data: float | None = None
    channel_names: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        """What would be lost with it."""
        parts = {
            "scale": self.pixel_size or self.z_step or self.time_step,
            "georeference": self.geo_tags,
        }
        return [name for name, part in parts.items() if part] + ["no-data value"] * (
            self.no_data is not None
        )

    def of_band(self, index: int) -> "Calibration":
        """For one frame alone. GDAL lists a scale and an offset for each band."""
        tags, listing = dict(self.geo_tags), self.geo_tags.get(_BAND_ITEMS)
        if isinstance(listing, str):
            others = rf'<Item\b[^>]*\bsample="(?!{index}")[^>]*>.*?</Item>\s*'
            own = re.sub(others, "", listing, flags=re.DOTALL)
            tags[_BAND_ITEMS] = own.replace(f'sample="{index}"', 'sample="0"')
        return replace(self, geo_tags=tags, channel_names=())

    def resized(self, across: float, down: float) -> "Calibration":
        """For pixels that are this many times as wide and as tall."""
        tags = {tag: list(v) if isinstance(v, list) else v for tag, v in self.geo_tags.items()}
        scale, ties, matrix, keys = (
            found if isinstance(found := tags.get(tag), list) else []
            for tag in (PIXEL_SCALE, TIEPOINTS, TRANSFORMATION, GEO_KEYS)
        )
        # Where coordinates name a pixel's centre, it is still the corner that stays put.
        is_point = any(
            keys[at : at + 4 : 3] == [_RASTER_TYPE, _PIXEL_IS_POINT]
            for at in range(4, len(keys), 4)
        )
        shift = 0.5 * is_point
        for axis, factor in enumerate((across, down)):
            scale[axis : axis + 1] = [step * factor for step in scale[axis : axis + 1]]
            ties[axis::6] = [(place + shift) / factor - shift for place in ties[axis::6]]
            for row in (0, 4) if len(matrix) == 16 else ():
                matrix[row + 3] += matrix[row + axis] * shift * (factor - 1)
                matrix[row + axis] *= factor
        size = self.pixel_size and (self.pixel_size[0] * across, self.pixel_size[1] * down)
        return replace(self, pixel_size=size, geo_tags=tags)
