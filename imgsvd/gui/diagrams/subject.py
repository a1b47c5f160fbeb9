"""What a diagram is about, and the pictures of it that every diagram draws."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from imgsvd.base.arrays import Array
from imgsvd.base.lazy import lazy
from imgsvd.data.picture import Levels
from imgsvd.data.viewport import Span, Viewport
from imgsvd.decomposition.methods import METHODS
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.gui.diagrams.cells import Tones, draw_cells
from imgsvd.gui.diagrams.sheet import Sheet
from imgsvd.gui.diagrams.styles import STYLES, Style
from imgsvd.gui.images import through_map, to_image
from imgsvd.gui.numbers import counted
from imgsvd.gui.state.state import Labels, State
from imgsvd.units import format_share
from imgsvd.view.display import Display
from imgsvd.view.matrices import Matrices
from imgsvd.view.render import Renderer
from imgsvd.view.values import is_matrix

_MOST_SAMPLED = 800


@dataclass(frozen=True)
class Subject:
    shown: Decomposition
    rank: int
    ready_rank: int
    channel: int
    frame: int
    levels: Levels
    colormap: str | None
    labels: Labels
    status: str
    is_on_paper: bool = False

    @classmethod
    def of(cls, state: State) -> "Subject | None":
        if (shown := state.decomposition) is None:
            return None
        return cls(
            shown,
            state.drawn_rank,
            state.ready_rank,
            state.channel,
            state.frame_shown,
            state.asked.levels,
            state.colormap,
            state.labels,
            state.remark,
        )

    @lazy
    def kept(self) -> int:
        """How many of the channel's components the rank keeps."""
        return self.shown.kept(self.rank)[self.channel]

    @lazy
    def is_matrix(self) -> bool:
        return is_matrix(self.shown.picture)

    @property
    def is_centred(self) -> bool:
        return METHODS[self.shown.method].is_centred

    @property
    def style(self) -> Style:
        return STYLES[self.shown.layout.samples]

    @property
    def channel_name(self) -> str:
        """Empty if there is only one."""
        names = self.shown.channel_names
        return names[self.channel] if len(names) > 1 else ""

    def of_channel(self, title: str) -> str:
        return f"{self.channel_name} channel:  {title}" if self.channel_name else title

    @property
    def summary(self) -> str:
        shown, rank = self.shown, self.rank
        total = shown.picture.values.size
        share = format_share(shown.energy(rank), self.is_matrix)
        kept = round(total / shown.number_ratio(rank))
        beside = f" instead of {total:,}" if kept < total else ", which saves none"
        lead = "All channels: " if self.channel_name else ""
        parts = [
            lead + counted(kept, "number") + beside,
            f"{share} of the {'variance' if self.is_centred else 'energy'}",
        ]
        if self.is_matrix and shown.complete and not self.is_centred:
            parts.append(f"{format_share(shown.sum_share(rank), True)} of the sum of σ")
        if shown.picture.missing is not None:
            parts.append("gaps filled in")
        return "  ·  ".join(parts)

    def matrices(self, sheet: Sheet) -> Matrices:
        most = _MOST_SAMPLED if self.is_matrix or sheet.ratio > 1 else _MOST_SAMPLED // 2
        wish = self.shown, self.channel, self.shown.kept(self.ready_rank)[self.channel]
        return sheet.remember("matrices", wish, lambda: Matrices(*wish, most))

    def viewport(self, sheet: Sheet, area: QRectF) -> Viewport:
        """The whole picture, with no more values than the area has pixels."""
        picture, side = self.shown.picture, self.shown.layout.patch_side
        height, width = sheet.pixels(area)
        if side > 1:
            whole = slice(0, picture.height), slice(0, picture.width)
            return Viewport.of(*whole, max(height / picture.height, width / picture.width), side)
        pairs = (picture.height, height), (picture.width, width)
        return Viewport(*(Span(0, length, min(length, room)) for length, room in pairs))

    def cropped(self, values: Array, viewport: Viewport) -> Array:
        """A viewport of patches may reach past the picture's edge."""
        picture = self.shown.picture
        spans = (viewport.rows, picture.height), (viewport.columns, picture.width)
        height, width = (max(1, round(span.size * length / span.stop)) for span, length in spans)
        return values[:height, :width]

    @lazy
    def tones(self) -> Tones | None:
        """The picture's black and white along this channel's axis. A matrix has its numbers."""
        picture = self.shown.picture
        # Without its colour table, a map of a few low labels would be black.
        has_labels = picture.meaning.table and picture.limits[0] < picture.limits[1]
        black_and_white = picture.limits if has_labels else self.levels
        ends = np.outer(black_and_white, self.shown.axes[self.channel])
        levels = float(ends.min(axis=0).sum()), float(ends.max(axis=0).sum())
        return None if self.is_matrix else (levels, self.colormap)

    def draw_picture(self, sheet: Sheet, area: QRectF, rank: int, is_tile: bool = False) -> None:
        """The channel at a rank, or a stack's frame. Rank 0 is the mean."""
        shown, viewport = self.shown, self.viewport(sheet, area)
        # The tiles share a renderer, which only adds the layers between their ranks.
        view, name = (shown, viewport), ("sum", rank * is_tile) if rank else "mean"
        renderer = sheet.remember(("renderer", is_tile, rank > 0), view, lambda: Renderer(*view))
        if self.style.has_a_frame_a_row:
            pixels = partial(renderer.pixels, rank, self.levels, self.frame)
            self.draw_frame(sheet, area, pixels, name, (rank, self.frame))
            return

        def values() -> Array:
            planes = renderer.planes(rank)
            axis = shown.axes[self.channel].astype(planes.dtype)
            return self.cropped(np.tensordot(axis, planes, 1), viewport)

        key, shape = (shown, self.channel, rank), (shown.picture.height, shown.picture.width)
        draw_cells(
            sheet, area, shape, values, name, key, 3 if rank and not is_tile else 0, self.tones
        )

    def draw_frame(
        self, sheet: Sheet, area: QRectF, pixels: Callable[[], Array], name: Hashable, key: object
    ) -> None:
        """A stack's frame is one row, with all of its colours."""

        def make() -> QImage:
            frame = Display(self.shown.picture.shown_frame(self.frame), self.viewport(sheet, area))
            return to_image(through_map(frame.finished(pixels(), self.levels), self.colormap))

        key = key, self.shown, area.size(), self.levels, self.colormap
        sheet.image(area, sheet.remember(name, key, make))
        sheet.outline(area)

    def draw_mean(self, sheet: Sheet, area: QRectF) -> None:
        self.draw_picture(sheet, area, 0)
