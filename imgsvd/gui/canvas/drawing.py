"""Turning what should be on the canvas into images. It runs in a worker."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtGui import QImage

from imgsvd.base.arrays import Array, round_like
from imgsvd.base.progress import Progress
from imgsvd.data.picture import Levels, Picture
from imgsvd.data.viewport import Viewport
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.gui.images import ERROR_SCALE, SIGNED_SCALE, colored, through_map, to_image
from imgsvd.gui.numbers import round_number_from
from imgsvd.gui.state.state import View
from imgsvd.view.display import Display
from imgsvd.view.render import (
    Renderer,
    pixel_errors,
    pooled_errors,
)
from imgsvd.view.values import result_type, stored_values, values_at_rank


@dataclass(frozen=True)
class Scene:
    """A picture and what has become of it: a rank of its decomposition, or a decoded file."""

    original: Picture
    levels: Levels
    decomposition: Decomposition | None = None
    rank: int = 0
    decoded: Picture | None = None
    """What a file holds, in the place of a decomposition."""
    caption: str = ""
    rival: Picture | None = None
    """Takes the original's place in comparisons."""
    rival_caption: str = ""
    frame: int = 0
    """Which of a stack's frames `original` is."""
    placeholder: str = ""
    """Fills the result's pane until there is a result."""
    colormap: str | None = None
    signed_channel: int | None = None
    """The one channel that the error view shows, with its sign."""

    @property
    def has_result(self) -> bool:
        return self.decomposition is not None or self.decoded is not None

    def result_values(self, rows: slice, columns: slice) -> Array | None:
        """(channels, h, w)."""
        if self.decomposition is not None:
            return values_at_rank(self.decomposition, self.rank, self.frame, rows, columns)
        return None if self.decoded is None else stored_values(self.decoded, rows, columns)


@dataclass(frozen=True)
class Request:
    scene: Scene
    viewport: Viewport
    view: View
    has_room_for_numbers: bool = False


@dataclass(frozen=True)
class Frame:
    request: Request
    before: QImage | None
    after: QImage | None
    error_limit: float | None = None
    """The error at the top of the colour scale, if `after` shows the error."""
    numbers: tuple[Array, Array] | None = None
    """The values in view of `before` and `after`, if they are to be written in their cells."""


class FrameMaker:
    """Keeps what one frame shares with the next. For one thread at a time."""

    def __init__(self) -> None:
        self._renderer: Renderer | None = None
        self._displays: list[Display] = []
        self._still: tuple[object, QImage] | None = None

    def make(self, request: Request) -> Frame:
        return _with_numbers(self._images(request))

    def _images(self, request: Request) -> Frame:
        scene, viewport = request.scene, request.viewport
        if not scene.has_result or request.view is View.ORIGINAL:
            return Frame(request, self._still_image(scene.original, viewport, scene), None)
        before = None
        if request.view.compares:
            before = self._still_image(scene.rival or scene.original, viewport, scene)
        if (decoded := scene.decoded) is not None:
            # A file whose values were scaled has its own black and white.
            is_alike = decoded.values.dtype == scene.original.values.dtype
            keeps_values = is_alike and decoded.is_measurement == scene.original.is_measurement
            levels = scene.levels if keeps_values else decoded.levels
            pixels = self._display(decoded, viewport).original(levels)
            return Frame(request, before, to_image(through_map(pixels, scene.colormap)))
        result = scene.decomposition
        assert result is not None
        if request.view is View.ERROR:
            # Sampled pixels have errors of the right size at once; `pooled_frame` refines them.
            sampled = viewport.sampled()
            planes = self._renderer_for(result, sampled).planes(scene.rank, scene.frame)
            original = self._display(scene.original, sampled).planes
            if (channel := scene.signed_channel) is not None:
                errors = (
                    round_like(planes[channel], result_type(scene.original)) - original[channel]
                )
            else:
                errors = np.sqrt(pixel_errors(planes, original, scene.original))
            return _error_frame(request, result, errors)
        pixels = self._renderer_for(result, viewport).pixels(scene.rank, scene.levels, scene.frame)
        pixels = self._display(scene.original, viewport).finished(pixels, scene.levels)
        return Frame(request, before, to_image(through_map(pixels, scene.colormap)))

    def _renderer_for(self, decomposition: Decomposition, viewport: Viewport) -> Renderer:
        last = self._renderer
        if last is None or last.decomposition is not decomposition or last.viewport != viewport:
            last = self._renderer = Renderer(decomposition, viewport)
        return last

    def _display(self, picture: Picture, viewport: Viewport) -> Display:
        for display in self._displays:
            if display.picture is picture and display.viewport == viewport:
                return display
        self._displays = [Display(picture, viewport), *self._displays[:2]]
        return self._displays[0]

    def _still_image(self, picture: Picture, viewport: Viewport, scene: Scene) -> QImage:
        key = picture, viewport, scene.levels, scene.colormap
        if self._still is None or self._still[0] != key:
            pixels = self._display(picture, viewport).original(scene.levels)
            self._still = key, to_image(through_map(pixels, scene.colormap))
        return self._still[1]


def _with_numbers(frame: Frame) -> Frame:
    request, picture = frame.request, frame.request.scene.original
    if not (request.has_room_for_numbers and picture.channels == 1):
        return frame
    down, across = request.viewport.rows, request.viewport.columns
    rows = slice(down.start, min(down.stop, picture.height))
    columns = slice(across.start, min(across.stop, picture.width))
    before = stored_values(request.scene.rival or picture, rows, columns)[0]
    result = request.scene.result_values(rows, columns)
    after = before if result is None else result[0]
    if frame.error_limit is not None:
        after = after - before if request.scene.signed_channel is not None else abs(after - before)
    return replace(frame, numbers=(before, after))


def pooled_frame(request: Request, progress: Progress) -> Frame:
    """The error view from every full-size pixel."""
    result = request.scene.decomposition
    assert result is not None
    errors = pooled_errors(
        result, request.scene.rank, request.viewport, progress, request.scene.frame
    )
    return _with_numbers(_error_frame(request, result, np.sqrt(errors)))


def _error_frame(request: Request, decomposition: Decomposition, errors: Array) -> Frame:
    picture = request.scene.original
    least = 1e-4 * picture.peak if result_type(picture).kind == "f" else 1
    # Round steps hold the scale still while the rank moves a little.
    typical = max(3 * decomposition.rms_error(request.scene.rank), least)
    limit = round_number_from(typical, (1, 2, 3, 4, 6, 10))
    shares = errors / limit
    if (alpha := Display(picture, request.viewport.sampled()).alpha) is not None:
        shares *= alpha > 0
    if request.scene.signed_channel is not None:
        return Frame(request, None, colored(shares / 2 + 0.5, SIGNED_SCALE), limit)
    return Frame(request, None, colored(shares, ERROR_SCALE), limit)
