"""Turning what should be on the canvas into images. It runs in a worker."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QImage

from imgsvd.core.decomposition import Decomposition
from imgsvd.core.view.packing import Levels
from imgsvd.core.view.render import (
    Renderer,
    StackRenderer,
    pixel_errors,
    pooled_errors,
    renderer_for,
)
from imgsvd.core.view.viewport import Viewport
from imgsvd.export.display import Display
from imgsvd.gui.images import ERROR_SCALE, colored, to_image
from imgsvd.gui.state.state import View
from imgsvd.picture import Picture
from imgsvd.progress import Progress


@dataclass(frozen=True)
class Scene:
    """A picture and what has become of it: a rank of its decomposition, or a decoded file."""

    original: Picture
    levels: Levels
    result: Decomposition | Picture | None = None
    rank: int = 0
    caption: str = ""
    rival: Picture | None = None
    """Takes the original's place in comparisons."""
    rival_caption: str = ""
    frame: int = 0
    """Which of a stack's frames `original` is."""
    placeholder: str = ""
    """Fills the result's pane until there is a result."""


@dataclass(frozen=True)
class Request:
    scene: Scene
    viewport: Viewport
    view: View


@dataclass(frozen=True)
class Frame:
    request: Request
    before: QImage | None
    after: QImage | None
    error_limit: float | None = None
    """The error at the top of the colour scale, if `after` shows the error."""


class FrameMaker:
    """Keeps what one frame shares with the next. For one thread at a time."""

    def __init__(self) -> None:
        self._renderer: Renderer | StackRenderer | None = None
        self._displays: list[Display] = []
        self._still: tuple[tuple[Picture, Viewport, Levels], QImage] | None = None

    def make(self, request: Request) -> Frame:
        scene, viewport, result = request.scene, request.viewport, request.scene.result
        if result is None or request.view is View.ORIGINAL:
            return Frame(request, self._still_image(scene.original, viewport, scene.levels), None)
        before = None
        if request.view.compares:
            before = self._still_image(scene.rival or scene.original, viewport, scene.levels)
        if isinstance(result, Picture):
            return Frame(
                request, before, to_image(self._display(result, viewport).original(scene.levels))
            )
        if request.view is View.ERROR:
            # Sampled pixels have errors of the right size at once; `pooled_frame` refines them.
            sampled = viewport.sampled()
            planes = self._renderer_for(result, sampled, scene.frame).planes(scene.rank)
            original = self._display(scene.original, sampled).planes
            return _error_frame(request, result, pixel_errors(planes, original, scene.original))
        pixels = self._renderer_for(result, viewport, scene.frame).pixels(scene.rank, scene.levels)
        return Frame(
            request, before, to_image(self._display(scene.original, viewport).finished(pixels))
        )

    def _renderer_for(
        self, decomposition: Decomposition, viewport: Viewport, frame: int
    ) -> Renderer | StackRenderer:
        last = self._renderer
        if last is None or last.decomposition is not decomposition or last.viewport != viewport:
            last = self._renderer = renderer_for(decomposition, viewport)
        last.frame = frame
        return last

    def _display(self, picture: Picture, viewport: Viewport) -> Display:
        for display in self._displays:
            if display.picture is picture and display.viewport == viewport:
                return display
        self._displays = [Display(picture, viewport), *self._displays[:2]]
        return self._displays[0]

    def _still_image(self, picture: Picture, viewport: Viewport, levels: Levels) -> QImage:
        key = picture, viewport, levels
        if self._still is None or self._still[0] != key:
            self._still = key, to_image(self._display(picture, viewport).original(levels))
        return self._still[1]


def pooled_frame(request: Request, progress: Progress) -> Frame:
    """The error view from every full-size pixel."""
    result = request.scene.result
    assert isinstance(result, Decomposition)
    errors = pooled_errors(
        result, request.scene.rank, request.viewport, progress, request.scene.frame
    )
    return _error_frame(request, result, errors)


def _error_frame(request: Request, decomposition: Decomposition, squared: np.ndarray) -> Frame:
    picture = request.scene.original
    least = 1e-4 * picture.peak if picture.pixels.dtype.kind == "f" else 1
    limit = _round_number_from(max(3 * decomposition.rms_error(request.scene.rank), least))
    shares = np.sqrt(squared) / limit
    if (alpha := Display(picture, request.viewport.sampled()).alpha) is not None:
        shares *= alpha > 0
    return Frame(request, None, colored(shares, ERROR_SCALE), limit)


def _round_number_from(value: float) -> float:
    """Round steps hold the scale still while the rank moves a little."""
    decade = 10.0 ** math.floor(math.log10(value))
    return next(step * decade for step in (1, 2, 3, 4, 6, 10) if step * decade >= value)
