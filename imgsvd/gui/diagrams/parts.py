"""The matrices of the Factors view, each as a block that draws itself."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPolygonF

from imgsvd.base.arrays import Array
from imgsvd.gui.diagrams.blocks import Block
from imgsvd.gui.diagrams.cells import draw_cells, mark_kept
from imgsvd.gui.diagrams.page import GROUP_COLORS
from imgsvd.gui.diagrams.sheet import CENTRE, SMALL, Sheet
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.numbers import number_text, subscript
from imgsvd.view.matrices import spread

_FEW = 32
"""Up to this many components are drawn cell by cell."""


class Parts:
    """The matrix is m × n, with r components. It is drawn `down` × `across` cells large."""

    def __init__(self, subject: Subject, sheet: Sheet, kept: int | None = None) -> None:
        self.subject, self.sheet, self.matrices = subject, sheet, subject.matrices(sheet)
        self.kept = subject.kept if kept is None else kept
        self.m, self.n = self.matrices.shape
        self.r = subject.shown.layout.full_rank(subject.shown.picture)
        self.is_few = self.r <= _FEW
        longest = max(subject.style.longest_side * self.r, 12 if max(self.m, self.n) <= 12 else 6)
        self.down, self.across = min(self.m, longest), min(self.n, longest)
        self.strip = max(1, self.r / 12)

    def given(self) -> Array:
        is_read = self.subject.is_matrix and self.subject.style.is_the_picture
        return self.matrices.as_stored if is_read else self.matrices.table

    @property
    def heads(self) -> tuple[str, ...]:
        return self.subject.labels.columns if self.subject.style.is_the_picture else ()

    @staticmethod
    def size(rows: int, columns: int) -> str:
        return f"{rows:,} × {columns:,}"

    def cells(
        self,
        name: str,
        shape: tuple[int, int],
        values: Callable[[], Array],
        area: QRectF,
        version: int = 0,
        digits: int = 3,
        kept: tuple[float, float] | None = None,
    ) -> None:
        tones = self.subject.tones if name in ("A", "Ak", "mean") else None
        key = self.matrices, version
        draw_cells(self.sheet, area, shape, values, name, key, digits, tones, kept)

    def table(
        self, title: str, values: Callable[[], Array], name: str = "A", version: int = 0
    ) -> Block:
        def draw(area: QRectF) -> None:
            self.cells(name, (self.m, self.n), values, area, version)
            self._draw_groups(area)

        return Block(title, self.size(self.m, self.n), self.across, self.down, draw, self.heads)

    def picture(self, title: str, note: str) -> Block:
        subject, picture = self.subject, self.subject.shown.picture
        width, height = self.across, self.down
        if not subject.style.is_the_picture:
            scale = min(2 * self.r / picture.width, self.down / picture.height)
            width, height = picture.width * scale, picture.height * scale

        def draw(area: QRectF) -> None:
            subject.draw_picture(self.sheet, area, subject.rank)
            self._draw_groups(area)

        return Block(title, note, width, height, draw, self.heads)

    def _every(self, vectors: Array) -> Array:
        """A row for each component. A preview has not computed them all."""
        chosen = spread(self.r, min(self.r, 800))
        return np.where(chosen[:, None] < len(vectors), vectors.take(chosen, 0, mode="clip"), 0)

    @property
    def _share(self) -> float:
        return self.kept / self.r

    def _mark_unready(self, area: QRectF, is_across: bool) -> None:
        """Or vectors that are still to come would pass for zeros."""
        share = self.subject.shown.kept(self.subject.ready_rank)[self.subject.channel] / self.r
        if share < 1:
            x, y = (share * area.width(), 0) if is_across else (0, share * area.height())
            self.sheet.fill(rest := area.adjusted(x, y, 0, 0), "line")
            self.sheet.text(rest, "not computed yet", "muted", SMALL, CENTRE)

    def draw_u(self, area: QRectF) -> None:
        self.cells(
            "U",
            (self.m, self.r),
            lambda: self._every(self.matrices.u.T).T,
            area,
            kept=(1, self._share),
        )
        self._mark_unready(area, is_across=True)

    def draw_s(self, area: QRectF) -> None:
        sheet, values, kept = self.sheet, self.matrices.values, (self._share, self._share)
        if self.is_few:
            self.cells("S", (self.r, self.r), lambda: np.diag(values), area, kept=kept)
            return

        def wedge() -> QPolygonF:
            """The diagonal is as thick as the logarithm of σ."""
            places, sizes = self._decay()
            middle, half = places * area.width(), sizes * area.width() / 14
            ahead, behind = np.minimum(middle + half, area.width()), np.maximum(middle - half, 0)
            xs, ys = np.r_[0, ahead, behind[::-1]], np.r_[0, behind, ahead[::-1]]
            return QPolygonF(list(map(QPointF, area.x() + xs, area.y() + ys)))

        sheet.fill(area, "blank")
        sheet.shape(sheet.remember("wedge", (self.matrices, area), wedge), "positive", 220)
        sheet.outline(area)
        mark_kept(sheet, area, *kept)
        line = QRectF(area.x() + 4, area.bottom() - 1.2 * sheet.line, area.width() - 4, sheet.line)
        for above, count in enumerate(sorted({1, self.kept or 1}, reverse=True)):
            text = f"σ{subscript(count)} = {number_text(values[count - 1])}"
            if sheet.width_of(text, SMALL) < 0.7 * area.width() and self._share < 0.7:
                sheet.text(line.translated(0, -above * sheet.line), text, "text", SMALL)

    def _decay(self) -> tuple[Array, Array]:
        """Places along the spectrum, and log σ there, both from 0 to 1 over four decades."""
        values = self.matrices.values
        chosen = np.unique(np.geomspace(1, len(values), 60).astype(int)) - 1
        shares = np.maximum(values[chosen] / (values[0] or 1), 1e-4)
        return chosen / self.r, 1 + np.log10(shares) / 4

    def vectors(self, title: str) -> Block:
        def draw(area: QRectF) -> None:
            self.cells(
                "V",
                (self.r, self.n),
                lambda: self._every(self.matrices.vt),
                area,
                kept=(self._share, 1),
            )
            self._mark_unready(area, is_across=False)

        return Block(title, self.size(self.r, self.n), self.across, self.r, draw, self.heads)

    def draw_eigenvalues(self, area: QRectF) -> None:
        if self.is_few:
            values = self.matrices.eigenvalues
            self.cells(
                "λ", (self.r, 1), lambda: values[:, None], area, digits=4, kept=(self._share, 1)
            )
            return

        def bars() -> QPolygonF:
            """Each eigenvalue as a bar beside its vector."""
            places, sizes = self._decay()
            xs, ys = area.x() + area.width() * sizes, area.y() + area.height() * places
            return QPolygonF([area.topLeft(), *map(QPointF, xs, ys), QPointF(area.x(), ys[-1])])

        self.sheet.fill(area, "blank")
        self.sheet.shape(self.sheet.remember("bars", (self.matrices, area), bars), "positive", 220)
        self.sheet.outline(area)
        mark_kept(self.sheet, area, down=self._share)

    @property
    def _thickness(self) -> float:
        """The room for a reduction's short side. To scale, it would mostly be a hairline."""
        return self.r if self.is_few else self.r / 3

    def _used(self) -> tuple[float, Array]:
        """The share of that room which the rank fills, and the components that are drawn."""
        share = self._share if self.is_few else 1
        return share, spread(self.kept, min(self.kept, 64))

    def _reduced(self, reduce: Callable[[Array], Array], components: Array) -> Array:
        """Where no numbers are written, the root keeps the first component from hiding the rest."""
        values = reduce(components)
        return values if self.is_few else np.sqrt(np.abs(values)) * np.sign(values)

    def scores(self, title: str) -> Block:
        def draw(area: QRectF) -> None:
            if self.kept:
                share, components = self._used()
                area = self.sheet.snapped(area.adjusted(0, 0, (share - 1) * area.width(), 0))
                values = partial(self._reduced, self.matrices.reduced_columns, components)
                self.cells("AV", (self.m, self.kept), values, area, self.kept)
                self._draw_groups(area)

        return Block(title, self.size(self.m, self.kept), self._thickness, self.down, draw)

    def reduced_rows(self, title: str) -> Block:
        def draw(area: QRectF) -> None:
            if self.kept:
                share, components = self._used()
                area = self.sheet.snapped(area.adjusted(0, 0, 0, (share - 1) * area.height()))
                values = partial(self._reduced, self.matrices.reduced_rows, components)
                self.cells("UA", (self.kept, self.n), values, area, self.kept)

        note = self.size(self.kept, self.n)
        return Block(title, note, self.across, self._thickness, draw, self.heads)

    def _draw_groups(self, area: QRectF) -> None:
        """A stripe beside the rows, in the colour of each one's group."""
        groups = self.subject.labels.groups if self.subject.style.is_the_picture else ()
        starts = [row for row in range(len(groups)) if not row or groups[row] != groups[row - 1]]
        for start, stop in zip(starts, [*starts[1:], len(groups)], strict=False):
            top, bottom = (area.y() + area.height() * row / self.m for row in (start, stop))
            self.sheet.fill(QRectF(area.x() - 4, top, 3, bottom - top), GROUP_COLORS[groups[start]])
