"""The matrices of the Factors view, each as a block that draws itself."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF

from imgsvd.base.arrays import Array
from imgsvd.gui.diagrams import stubs
from imgsvd.gui.diagrams.blocks import Block
from imgsvd.gui.diagrams.cells import draw_cells
from imgsvd.gui.diagrams.sheet import CENTRE, SMALL, Sheet
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.theme import GROUP_COLORS
from imgsvd.view.matrices import spread

_FEW = 32
"""Up to this many components are drawn cell by cell. With more, only the kept ones are."""
_MOST_DRAWN = 64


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
        self.inner = self.r if self.is_few or subject.is_centred else 0.8 * self.r
        """The room for the components, of which a stub makes the dropped ones short."""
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

    def _draw_kept(
        self, area: QRectF, kept: QRectF, draw: Callable[[QRectF], None], is_named: bool = True
    ) -> None:
        """A factor with many components. `kept` is the part of the area that `draw` fills."""
        dropped = self.r - self.kept
        if dropped:
            stubs.draw_stub(self.sheet, area, kept, dropped if is_named else None)
        if self.kept:
            draw(kept)
            stubs.frame_kept(self.sheet, kept)

    def draw_u(self, area: QRectF) -> None:
        if self.is_few:
            self.cells(
                "U",
                (self.m, self.r),
                lambda: self._every(self.matrices.u.T).T,
                area,
                kept=(1, self._share),
            )
            self._mark_unready(area, is_across=True)
            return
        _, components = self._used()

        def draw(kept: QRectF) -> None:
            shape = self.m, len(components)
            self.cells("U", shape, lambda: self.matrices.u[:, components], kept, self.kept, 0)

        self._draw_kept(area, stubs.kept_part(self.sheet, area, cuts_columns=True), draw)

    def draw_s(self, area: QRectF) -> None:
        sheet, values = self.sheet, self.matrices.values
        if self.is_few:
            shares = self._share, self._share
            self.cells("S", (self.r, self.r), lambda: np.diag(values), area, kept=shares)
            return
        kept = stubs.kept_part(sheet, area, cuts_rows=True, cuts_columns=True)
        draw = partial(stubs.draw_diagonal, sheet, values=values[: self.kept])
        self._draw_kept(area, kept, draw, is_named=False)
        if self.kept:
            stubs.name_ends(sheet, area, kept, values[: self.kept])

    def vectors(self, title: str) -> Block:
        def draw_all(area: QRectF) -> None:
            self.cells(
                "V",
                (self.r, self.n),
                lambda: self._every(self.matrices.vt),
                area,
                kept=(self._share, 1),
            )
            self._mark_unready(area, is_across=False)

        def draw_rows(kept: QRectF) -> None:
            _, components = self._used()
            shape = len(components), self.n
            self.cells("V", shape, lambda: self.matrices.vt[components], kept, self.kept, 0)

        def draw_kept(area: QRectF) -> None:
            self._draw_kept(area, stubs.kept_part(self.sheet, area, cuts_rows=True), draw_rows)

        draw = draw_all if self.is_few else draw_kept
        return Block(title, self.size(self.r, self.n), self.across, self.inner, draw, self.heads)

    def draw_eigenvalues(self, area: QRectF) -> None:
        values = self.matrices.eigenvalues
        if self.is_few:
            self.cells(
                "λ", (self.r, 1), lambda: values[:, None], area, digits=4, kept=(self._share, 1)
            )
            return

        def draw(kept: QRectF) -> None:
            """Each eigenvalue as a bar beside its vector."""
            stubs.draw_bars(self.sheet, kept, values[: self.kept], min(self.kept, _MOST_DRAWN))

        kept = stubs.kept_part(self.sheet, area, cuts_rows=True)
        self._draw_kept(area, kept, draw, is_named=False)

    @property
    def _thickness(self) -> float:
        """The room for a reduction's short side. To scale, it would mostly be a hairline."""
        return self.r if self.is_few else self.r / 3

    def _used(self) -> tuple[float, Array]:
        """The share of that room which the rank fills, and the components that are drawn."""
        share = self._share if self.is_few else 1
        return share, spread(self.kept, min(self.kept, _MOST_DRAWN))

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
        groups = tuple(groups[row] for row in self.matrices.rows) if groups else ()
        starts = [row for row in range(len(groups)) if not row or groups[row] != groups[row - 1]]
        for start, stop in zip(starts, [*starts[1:], len(groups)], strict=False):
            top, bottom = (area.y() + area.height() * row / len(groups) for row in (start, stop))
            self.sheet.fill(QRectF(area.x() - 4, top, 3, bottom - top), GROUP_COLORS[groups[start]])
