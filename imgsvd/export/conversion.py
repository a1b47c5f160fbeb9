"""Making a picture fit a format. Each step that changes a value names itself."""

from dataclasses import dataclass, replace

import numpy as np

from imgsvd.base.arrays import Array, full_scale
from imgsvd.data.color import profiles
from imgsvd.data.dataset import Dataset, Kind
from imgsvd.data.developing import looked_up
from imgsvd.data.filling import blanked, filled, hides_something
from imgsvd.data.picture import Levels, Picture
from imgsvd.data.showing import in_srgb, is_srgb, ramp_of, scaled
from imgsvd.data.transparency import is_opaque, opaque_value, shown_alphas
from imgsvd.errors import TargetError, WriteError
from imgsvd.formats import WRITABLE
from imgsvd.formats.animation import timing_of
from imgsvd.formats.record import Format


def stays_a_measurement(dataset: Dataset, format: Format) -> bool:
    """Written to an 8-bit format, a measurement becomes a picture."""
    return dataset.is_measurement and format.capacity.max_bits != 8


def check_sides(dataset: Dataset, format: Format) -> None:
    side, most = max(dataset.width, dataset.height), format.capacity.max_side
    if side > most:
        others = ", ".join(
            each.extensions[0] for each in WRITABLE if each.capacity.max_side >= side
        )
        raise WriteError(
            f"{format.name} holds at most {most:,} pixels a side, and this picture is "
            f"{dataset.width:,} × {dataset.height:,}. Use one of {others}."
        )


@dataclass(frozen=True)
class Conformer:
    format: Format
    levels: Levels | None = None
    """A measurement's black and white, in place of its own, if it must be scaled."""
    keeps_hidden: bool = False
    """Whether the colours under full transparency stay."""
    keeps_values: bool = False
    """Raise `TargetError` rather than lose anything of a value."""

    def conform(self, picture: Picture) -> Picture:
        check_sides(picture, self.format)
        if not self.keeps_hidden and hides_something(picture):
            picture = blanked(picture).converted("colours under full transparency cleared")
        if self.format.capacity.any_numbers:
            return self._with_alpha_in_its_type(picture)
        steps = (
            self._in_its_depth,
            self._with_alpha_in_its_type,
            self._with_the_alpha_it_holds,
            self._with_a_profile_it_holds,
            self._at_a_rate_it_plays,
        )
        for step in steps:
            picture = step(picture)
        return picture

    def refusal(self, conversion: str) -> TargetError:
        return TargetError(
            f"{self.format.name} cannot keep every value of this picture, as max_error asks "
            f"(it would need {conversion}). Choose .tif, .npy or .isvd."
        )

    def _losing(self, picture: Picture, conversion: str) -> Picture:
        if self.keeps_values:
            raise self.refusal(conversion)
        return picture.converted(f"{conversion} for {self.format.name}")

    def _in_its_depth(self, picture: Picture) -> Picture:
        """In unsigned integers that the format has, and transparent where values are missing."""
        to, dtype = self._type_for(picture), picture.values.dtype
        stays = stays_a_measurement(picture, self.format)
        highest = full_scale(np.dtype(to))
        is_stretched = picture.is_measurement and self.levels not in (None, (0, highest))
        fits = dtype == to and (stays or not is_stretched)
        if stays and dtype.kind in "ui" and not fits:
            low, high = (picture.whole or picture).limits
            fits = low >= 0 and high <= highest
        if fits and not picture.is_measurement:
            return picture
        result, levels = picture, (0.0, highest)
        if picture.missing is not None:
            result = result.converted("missing values made transparent")
        if fits:
            frames = (picture if dtype == to else filled(picture)).frames.astype(to, copy=False)
        else:
            low, high = levels = self.levels or picture.levels
            source = filled(picture) if picture.is_measurement else picture
            frames = scaled(source.tall.pixels, to, levels).reshape(picture.frames.shape)
            scaling = f"values from {low:g} to {high:g} scaled to {8 * frames.itemsize} bits"
            result = self._losing(result, scaling)
        result = result.with_frames(
            frames,
            alphas=shown_alphas(picture),
            masks=None,
            meaning=replace(picture.meaning, no_data=None),
            whole=picture.whole if fits else None,
        )
        if stays:
            return result
        result = _for_looking(result, None if self.keeps_values else ramp_of(picture, levels))
        # What filled the holes would count among a palette's colours.
        return result if picture.missing is None else blanked(result)

    def _type_for(self, picture: Picture) -> type[np.generic]:
        capacity, dtype = self.format.capacity, picture.values.dtype
        may_stay_deep = capacity.deep_pictures and not (picture.is_stack or picture.is_measurement)
        if dtype == np.uint8 or may_stay_deep:
            return dtype.type
        return np.uint8 if capacity.max_bits == 8 else np.uint16

    def _with_alpha_in_its_type(self, picture: Picture) -> Picture:
        alphas, dtype = picture.alphas, picture.values.dtype
        # .isvd gives alpha its own type, so beside signed or wide integers it keeps its range.
        if alphas is None or alphas.dtype == dtype or self.format.capacity.alpha == "own type":
            return picture
        if dtype.kind == "f" or dtype in (np.uint8, np.uint16):
            tall = alphas.reshape(-1, picture.width)
            alphas = scaled(tall, dtype.type, (0, opaque_value(alphas))).reshape(alphas.shape)
        return picture.with_frames(picture.frames, alphas=alphas, stored=picture.stored)

    def _with_the_alpha_it_holds(self, picture: Picture) -> Picture:
        alphas, kind = picture.alphas, self.format.capacity.alpha
        if alphas is None or kind == "full":
            return picture
        if kind == "binary":
            if not ((alphas > 0) & (alphas < 255)).any():
                return picture
            picture = self._losing(picture, "partial transparency made full or none")
            return blanked(
                picture.with_frames(picture.frames, alphas=(alphas > 127) * np.uint8(255))
            )
        if is_opaque(picture):
            return picture.with_frames(picture.frames, alphas=None)
        picture = self._losing(picture, "transparency flattened onto white")
        flat = scaled(picture.pixels, np.uint8, (0, 255), matte=alphas[0])
        return picture.with_frames(flat[None], alphas=None)

    def _with_a_profile_it_holds(self, picture: Picture) -> Picture:
        icc, capacity = picture.icc, self.format.capacity
        if icc and not capacity.profiles:
            if not is_srgb(picture):
                picture = self._losing(picture, "colours converted to sRGB")
                picture = picture.approximated(in_srgb(picture.tall))
            return picture.changed(meaning=picture.meaning.with_coloring(icc=None))
        # Viewers ignore a grey profile on pixels that are stored as RGB.
        if icc and not capacity.grey and profiles.is_usable(icc, "gray"):
            meaning = picture.meaning.with_coloring(icc=profiles.grey_profile_as_rgb(icc))
            return picture.changed(meaning=meaning)
        return picture

    def _at_a_rate_it_plays(self, picture: Picture) -> Picture:
        """A frame that would be too brief gives way to the one before it, or takes its time."""
        shortest, timing = self.format.capacity.shortest_frame, timing_of(picture)
        if not picture.is_stack or min(timing) >= shortest:
            return picture
        kept, durations = _sparser(timing, shortest)
        alphas = None if picture.opacity is None else picture.alphas
        frames = picture.frames[kept]
        if alphas is not None:
            alphas = alphas[kept].reshape(*frames.shape[:3], *[1] * (frames.ndim - 3))
        picture = self._losing(
            picture,
            f"{len(timing) - len(kept)} of {len(timing)} frames dropped, "
            f"to last {shortest} ms each",
        )
        meaning = replace(picture.meaning, durations=tuple(durations), labels=())
        return picture.changed(
            values=frames, axes="TYXS"[: frames.ndim], opacity=alphas, meaning=meaning
        )


def _for_looking(picture: Picture, ramp: Array | None) -> Picture:
    """As a plain picture, with each of its 256 levels shown as the ramp says."""
    meaning = picture.meaning.without_tables().with_coloring(is_inverted=False)
    if ramp is None:
        return picture.changed(meaning=meaning, kind=Kind.PICTURE)
    conversion = "colour table applied" if picture.meaning.table else "min-is-white inverted"
    return picture.converted(conversion).with_frames(
        looked_up(ramp, picture.frames), meaning=meaning.with_coloring(icc=None), kind=Kind.PICTURE
    )


def _sparser(timing: tuple[int, ...], shortest: int) -> tuple[list[int], list[int]]:
    """Which frames stay, and how long each then lasts. Their total stays as it is."""
    kept, durations = [0], [timing[0]]
    for index, duration in enumerate(timing[1:], 1):
        if durations[-1] >= shortest:
            kept.append(index)
            durations.append(0)
        elif duration > durations[-1] + shortest:  # The long frame is the one that people see.
            kept[-1] = index
        durations[-1] += duration
    if durations[-1] < shortest and len(kept) > 1:
        kept.pop()
        last = durations.pop()
        durations[-1] += last
    return kept, durations


def conform(picture: Picture, format: Format) -> Picture:
    """The picture as the format must hold it by default."""
    return Conformer(format, keeps_hidden=format.capacity.any_numbers).conform(picture)
