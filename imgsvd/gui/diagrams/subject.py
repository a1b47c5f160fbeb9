"""What a diagram is about, and the pictures of it that every diagram draws."""

from collections.abc import Hashable
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from imgsvd.core.decomposition import Decomposition
from imgsvd.core.methods import METHODS
from imgsvd.core.view.matrices import Matrices
from imgsvd.core.view.packing import Levels
from imgsvd.core.view.render import renderer_for
from imgsvd.core.view.values import is_matrix
from imgsvd.core.view.viewport import Span, Viewport
from imgsvd.export.display import Display
from imgsvd.gui.diagrams.cells import draw_cells
from imgsvd.gui.diagrams.sheet import Sheet
from imgsvd.gui.images import through_map, to_image
from imgsvd.gui.numbers import counted
from imgsvd.gui.state.state import Labels, State
from imgsvd.lazy import lazy
from imgsvd.picture import Array
from imgsvd.units import format_share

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

    @classmethod
    def of(cls, state: State) -> "Subject | None":
        if (shown := state.decomposition) is None:
            return None
        return cls(
            shown,
            state.drawn_rank,
            state.ready_rank,
            state.channel,
            state.asked.frame if state.spans_frames else 0,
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
    def spans_frames(self) -> bool:
        return METHODS[self.shown.method].spans_frames

    @property
    def has_picture_rows(self) -> bool:
        """Whether the matrix is the picture itself."""
        return self.shown.layout.patch_side == 1 and not self.spans_frames

    @property
    def channel_name(self) -> str:
        """Empty if there is only one."""
        names = self.shown.channel_names
        return names[self.channel] if len(names) > 1 else ""

    def of_channel(self, title: str) -> str:
        return f"{self.channel_name}:  {title}" if self.channel_name else title

    @property
    def summary(self) -> str:
        shown, rank = self.shown, self.rank
        total = shown.picture.values.size
        share = format_share(shown.energy(rank), self.is_matrix)
        parts = [
            f"{counted(round(total / shown.number_ratio(rank)), 'number')} for {total:,}",
            f"{share} of the {'variance' if self.is_centred else 'energy'}",
        ]
        if self.is_matrix and shown.complete and not self.is_centred:
            parts.append(f"{format_share(shown.sum_share(rank), True)} of the sum of σ")
        return "  ·  ".join(parts)

    def matrices(self, sheet: Sheet) -> Matrices:
        wish = self.shown, self.channel, self.shown.kept(self.ready_rank)[self.channel]
        return sheet.remember("matrices", wish, lambda: Matrices(*wish, _MOST_SAMPLED))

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

    def draw_picture(self, sheet: Sheet, area: QRectF, rank: int, name: Hashable) -> None:
        """The picture at a rank, in all its channels."""
        shown, viewport = self.shown, self.viewport(sheet, area)
        # Pictures of one size share a renderer, which only adds the layers between their ranks.
        slot, view = "tiles" if isinstance(name, tuple) else name, (shown, viewport)
        renderer = sheet.remember(("renderer", slot), view, lambda: renderer_for(*view))
        renderer.frame = self.frame
        if self.is_matrix:
            shape = shown.picture.height, shown.picture.width

            def values() -> Array:
                return self.cropped(renderer.planes(rank)[0], viewport)

            draw_cells(
                sheet, area, shape, values, ("cells", name), (shown, rank), 3 * (slot != "tiles")
            )
            return

        def make() -> QImage:
            display = sheet.remember(
                ("display", slot),
                (view, self.frame),
                lambda: Display(shown.picture.frame(self.frame), viewport),
            )
            pixels = display.finished(renderer.pixels(rank, self.levels))
            return to_image(self.cropped(through_map(pixels, self.colormap), viewport))

        key = view, rank, self.frame, self.levels, self.colormap
        sheet.image(area, sheet.remember(("picture", name), key, make))
        sheet.outline(area)
