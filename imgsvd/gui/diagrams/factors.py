"""The Factors view: U S V' with both reductions, or the steps of PCA."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPolygonF

from imgsvd.core.across_frames import StackDecomposition
from imgsvd.core.view.matrices import spread
from imgsvd.core.view.packing import Levels
from imgsvd.gui.diagrams.blocks import Arrangement, Block, Layout, arrange, draw_blocks
from imgsvd.gui.diagrams.cells import draw_cells, draw_diagonal, mark_kept
from imgsvd.gui.diagrams.page import GROUP_COLORS, color_key, dot_key, page, remark
from imgsvd.gui.diagrams.sheet import Sheet
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.numbers import counted, subscript
from imgsvd.picture import Array

_PICTURE_SVD = ("Ak = U × S × V / AV UA", "Ak = U × S × V / low-AV UA", "U × S × V / = Ak | AV UA")
_MATRIX_SVD = (
    "A ≈ Ak = U × S × V / AV UA",
    "A ≈ Ak / = U × S × V / AV UA",
    "U × S × V / = Ak | AV UA",
)
_STACK_SVD = ("U × S × V / = Ak | frame / AV UA", "U × S × V | frame / = Ak | AV UA")
_PCA = (
    "A − mean = centred → C / V λ → AV → Ak",
    "A − mean = centred → C → V λ → AV → Ak",
    "A − mean = centred / C → V λ / AV → Ak",
)
_FEW = 32
"""Up to this many components are drawn cell by cell."""


def draw_factors(subject: Subject, sheet: Sheet) -> None:
    parts, k = _Parts(subject, sheet), subscript(subject.kept)
    title = f"A{k} = U{k} S{k} V{k}′"
    if subject.is_centred:
        title = f"PCA of the {subject.shown.layout.samples}, {counted(subject.kept, 'component')}"
    body, foot = page(sheet, subject.of_channel(title), subject.summary, subject.status)

    def lay_out() -> Layout:
        # Laid out for the highest rank, so that nothing moves with the slider.
        widest = _Parts(subject, sheet, len(parts.matrices.values)).blocks()
        return arrange(sheet, body, widest, parts.arrangements(), not subject.is_matrix)

    key = subject.shown, subject.channel, body, sheet.line, sheet.ratio
    draw_blocks(sheet, parts.blocks(), sheet.remember("layout", key, lay_out))
    groups = zip(subject.labels.group_names, GROUP_COLORS, strict=False)
    foot = dot_key(sheet, color_key(sheet, foot), [(name, color, False) for name, color in groups])
    is_shortened = (parts.down, parts.across) != parts.matrices.shape
    scale = "Long sides are shortened." if is_shortened else "Drawn to scale."
    if not (is_shortened or parts.is_few):
        scale = f"To scale, but for the {'strips' if subject.is_centred else 'two reductions'}."
    remark(sheet, foot, "The framed part is kept.", scale, "Colours are scaled for each matrix.")


class _Parts:
    def __init__(self, subject: Subject, sheet: Sheet, kept: int | None = None) -> None:
        self.subject, self.sheet, self.matrices = subject, sheet, subject.matrices(sheet)
        self.kept = subject.kept if kept is None else kept
        self.m, self.n = self.matrices.shape
        self.r = min(self.m, self.n)
        self.is_few = self.r <= _FEW
        longest = max(2.5 * self.r, 12 if max(self.m, self.n) <= 12 else 6)
        self.down, self.across = min(self.m, longest), min(self.n, longest)
        self._strip = max(1, self.r / 12)

    def arrangements(self) -> tuple[Arrangement, ...]:
        if self.subject.is_centred:
            return _PCA
        if self.subject.spans_frames:
            return _STACK_SVD
        return _MATRIX_SVD if self.subject.is_matrix else _PICTURE_SVD

    def blocks(self) -> dict[str, Block]:
        return self._pca() if self.subject.is_centred else self._svd()

    def _svd(self) -> dict[str, Block]:
        matrices, k = self.matrices, subscript(self.kept)
        result = self._picture(f"A{k}", self._size(self.m, self.n))
        blocks = {
            "A": self._table("A", lambda: matrices.table),
            "Ak": result,
            "U": Block(f"U{k}", self._size(self.m, self.kept), self.r, self.down, self._draw_u),
            "S": Block(f"S{k}", self._size(self.kept, self.kept), self.r, self.r, self._draw_s),
            "V": self._vectors(f"V{k}′"),
            "AV": self._scores(f"A V{k}"),
            "UA": self._reduced_rows(f"U{k}′ A"),
        }
        blocks["low-AV"] = replace(blocks["AV"], height=self.down if self.is_few else self.r / 3)
        if self.subject.spans_frames:
            frame = replace(result, title=f"Row {self.subject.frame}", note="as a frame")
            rebuilt = partial(matrices.rebuilt, self.kept)
            blocks |= {"frame": frame, "Ak": self._table(f"A{k}", rebuilt, "Ak", self.kept)}
        return blocks

    def _pca(self) -> dict[str, Block]:
        matrices, n, heads = self.matrices, self.n, self._heads
        mean = partial(self._cells, "mean", (1, n), lambda: matrices.mean)
        covariance = partial(self._cells, "C", (n, n), lambda: matrices.covariance)
        layout = self.subject.shown.layout
        rebuilt = self._size(self.m, n) if self.subject.has_picture_rows else "as a picture"
        result, side = self._picture("6  Rebuilt", rebuilt), n if n == self.across else self.r
        average = Block("1  Mean", self._size(1, n), self.across, self._strip, mean, heads)
        if self.subject.spans_frames:
            average = replace(
                result, title=average.title, note="as a frame", draw=self._draw_mean_frame
            )
        return {
            "A": self._table(layout.samples.capitalize(), lambda: matrices.table),
            "mean": average,
            "centred": self._table("2  Centred", lambda: matrices.centred, "centred"),
            "C": Block("3  Covariance", self._size(n, n), side, side, covariance, heads),
            "V": self._vectors("4  Eigenvectors"),
            "λ": Block(
                "Eigenvalues",
                "variances" if self.is_few else "log scale",
                1.3 * self._strip if self.is_few else 3 * self._strip,
                self.r,
                self._draw_eigenvalues,
            ),
            "AV": self._scores("5  Scores"),
            "Ak": result,
        }

    def _draw_mean_frame(self, area: QRectF) -> None:
        shown, viewport = self.subject.shown, self.subject.viewport(self.sheet, area)
        assert isinstance(shown, StackDecomposition)
        shape = shown.picture.height, shown.picture.width
        self._cells("mean", shape, lambda: viewport.shrink(shown.mean).mean(axis=0), area)

    @property
    def _heads(self) -> tuple[str, ...]:
        return self.subject.labels.columns if self.subject.has_picture_rows else ()

    @staticmethod
    def _size(rows: int, columns: int) -> str:
        return f"{rows:,} × {columns:,}"

    def _cells(
        self,
        name: str,
        shape: tuple[int, int],
        values: Callable[[], Array],
        area: QRectF,
        version: int = 0,
        digits: int = 3,
    ) -> None:
        is_pixels = name in ("A", "Ak", "mean") and not self.subject.is_matrix
        levels = self._levels if is_pixels else None
        draw_cells(self.sheet, area, shape, values, name, (self.matrices, version), digits, levels)

    @property
    def _levels(self) -> Levels:
        """Those of the picture, along this channel's axis."""
        ends = np.outer(self.subject.levels, self.subject.shown.axes[self.subject.channel])
        return float(ends.min(axis=0).sum()), float(ends.max(axis=0).sum())

    def _table(
        self, title: str, values: Callable[[], Array], name: str = "A", version: int = 0
    ) -> Block:
        def draw(area: QRectF) -> None:
            self._cells(name, (self.m, self.n), values, area, version)
            self._draw_groups(area)

        return Block(title, self._size(self.m, self.n), self.across, self.down, draw, self._heads)

    def _picture(self, title: str, note: str) -> Block:
        subject, picture = self.subject, self.subject.shown.picture
        width, height = self.across, self.down
        if not subject.has_picture_rows:
            scale = min(2 * self.r / picture.width, self.down / picture.height)
            width, height = picture.width * scale, picture.height * scale
        note += ", all channels" * bool(subject.channel_name)
        draw = partial(subject.draw_picture, self.sheet, rank=subject.rank, name="result")
        return Block(title, note, width, height, draw, self._heads)

    def _every(self, vectors: Array) -> Array:
        """A row for each component. A preview has not computed them all."""
        chosen = spread(self.r, min(self.r, 800))
        return np.where(chosen[:, None] < len(vectors), vectors.take(chosen, 0, mode="clip"), 0)

    def _draw_u(self, area: QRectF) -> None:
        self._cells("U", (self.m, self.r), lambda: self._every(self.matrices.u.T).T, area)
        mark_kept(self.sheet, area, across=self.kept / self.r)

    def _draw_s(self, area: QRectF) -> None:
        share = self.kept / self.r
        if self.is_few:
            self._cells("S", (self.r, self.r), lambda: np.diag(self.matrices.values), area)
            mark_kept(self.sheet, area, share, share)
        else:
            draw_diagonal(self.sheet, area, share)

    def _vectors(self, title: str) -> Block:
        def draw(area: QRectF) -> None:
            self._cells("V", (self.r, self.n), lambda: self._every(self.matrices.vt), area)
            mark_kept(self.sheet, area, down=self.kept / self.r)

        return Block(title, self._size(self.kept, self.n), self.across, self.r, draw, self._heads)

    def _draw_eigenvalues(self, area: QRectF) -> None:
        values = self.matrices.eigenvalues
        if self.is_few:
            self._cells("λ", (self.r, 1), lambda: values[:, None], area, digits=4)
        else:
            self.sheet.fill(area, "blank")
            bars = self.sheet.remember("bars", (self.matrices, area), partial(self._bars, area))
            self.sheet.shape(bars, "positive", 200)
            self.sheet.outline(area)
        mark_kept(self.sheet, area, down=self.kept / self.r)

    def _bars(self, area: QRectF) -> QPolygonF:
        """Each eigenvalue as a bar beside its vector, over eight decades."""
        values = self.matrices.eigenvalues
        chosen = np.unique(np.geomspace(1, len(values), 60).astype(int)) - 1
        lengths = 1 + np.log10(np.maximum(values[chosen] / (values[0] or 1), 1e-8)) / 8
        xs, ys = area.x() + area.width() * lengths, area.y() + area.height() * chosen / self.r
        return QPolygonF([area.topLeft(), *map(QPointF, xs, ys), QPointF(area.x(), ys[-1])])

    @property
    def _thickness(self) -> float:
        """The room for a reduction's short side. To scale, it would mostly be a hairline."""
        return self.r if self.is_few else self.r / 3

    def _used(self) -> tuple[float, Array]:
        """The share of that room which the rank fills, and the components that are drawn."""
        share = self.kept / self.r if self.is_few else 1
        return share, spread(self.kept, min(self.kept, 100))

    def _reduced(self, reduce: Callable[[Array], Array], components: Array) -> Array:
        """Where no numbers are written, the root keeps the first component from hiding the rest."""
        values = reduce(components)
        return values if self.is_few else np.sqrt(np.abs(values)) * np.sign(values)

    def _scores(self, title: str) -> Block:
        def draw(area: QRectF) -> None:
            if self.kept:
                share, components = self._used()
                area = self.sheet.snapped(area.adjusted(0, 0, (share - 1) * area.width(), 0))
                values = partial(self._reduced, self.matrices.reduced_columns, components)
                self._cells("AV", (self.m, self.kept), values, area, self.kept)
                self._draw_groups(area)

        note = self._size(self.m, self.kept) + ", fewer columns" * (not self.subject.is_centred)
        return Block(title, note, self._thickness, self.down, draw)

    def _reduced_rows(self, title: str) -> Block:
        def draw(area: QRectF) -> None:
            if self.kept:
                share, components = self._used()
                area = self.sheet.snapped(area.adjusted(0, 0, 0, (share - 1) * area.height()))
                values = partial(self._reduced, self.matrices.reduced_rows, components)
                self._cells("UA", (self.kept, self.n), values, area, self.kept)

        note = f"{self._size(self.kept, self.n)}, fewer rows"
        return Block(title, note, self.across, self._thickness, draw, self._heads)

    def _draw_groups(self, area: QRectF) -> None:
        """A stripe beside the rows, in the colour of each one's group."""
        groups = self.subject.labels.groups if self.subject.has_picture_rows else ()
        starts = [row for row in range(len(groups)) if not row or groups[row] != groups[row - 1]]
        for start, stop in zip(starts, [*starts[1:], len(groups)], strict=False):
            top, bottom = (area.y() + area.height() * row / self.m for row in (start, stop))
            self.sheet.fill(QRectF(area.x() - 6, top, 4, bottom - top), GROUP_COLORS[groups[start]])
