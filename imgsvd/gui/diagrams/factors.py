"""The Factors view: U S V' with both reductions, or the steps of PCA."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPolygonF

from imgsvd.core.view.matrices import spread
from imgsvd.gui.diagrams.blocks import Arrangement, Block, Layout, arrange, draw_blocks
from imgsvd.gui.diagrams.cells import draw_cells, mark_kept
from imgsvd.gui.diagrams.page import GROUP_COLORS, color_key, dot_key, page, remark
from imgsvd.gui.diagrams.sheet import CENTRE, SMALL, Sheet
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.numbers import counted, number_text, subscript
from imgsvd.picture import Array

_PICTURE_SVD = ("Ak = U × S × V / AV UA", "Ak = U × S × V / low-AV UA")
_MATRIX_SVD = (
    "A ≈ Ak = U × S × V / AV UA",
    "A ≈ Ak / = U × S × V / AV UA",
    "Ak = U × S × V / AV UA",
)
_STACK_SVD = ("Ak = U × S × V / frame | AV UA",)
_PCA = (
    "A − mean = centred → C / V λ | AV → Ak",
    "A − mean = centred → C → V λ | AV → Ak",
    "A − mean = centred / C → V λ / AV → Ak",
    "mean | C → V λ / A → centred → AV → Ak",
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
        scale = f"To scale, except {'the thin ones' if subject.is_centred else 'the reductions'}."
    remark(sheet, foot, "The framed part is kept.", scale, "Colours are scaled for each matrix.")


class _Parts:
    def __init__(self, subject: Subject, sheet: Sheet, kept: int | None = None) -> None:
        self.subject, self.sheet, self.matrices = subject, sheet, subject.matrices(sheet)
        self.kept = subject.kept if kept is None else kept
        self.m, self.n = self.matrices.shape
        self.r = subject.shown.layout.full_rank(subject.shown.picture)
        self.is_few = self.r <= _FEW
        longest = max(
            (2 if subject.spans_frames else 2.5) * self.r, 12 if max(self.m, self.n) <= 12 else 6
        )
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
        matrices, k, r = self.matrices, subscript(self.kept), self.r
        result = self._picture(f"A{k}", self._size(self.m, self.n))
        scores, kept = self._scores(f"A V{k}"), f"{self.kept:,} kept"
        blocks = {
            "A": self._table("A", self._given),
            "Ak": result,
            "U": Block("U", self._size(self.m, r), r, self.down, self._draw_u, how=kept),
            "S": Block("S", self._size(r, r), r, r, self._draw_s, how=kept),
            "V": replace(self._vectors("V′"), how=kept),
            "AV": replace(scores, how="fewer columns"),
            "UA": replace(self._reduced_rows(f"U{k}′ A"), how="fewer rows"),
        }
        width, height = (r, self.down) if self.is_few else (r / 8, 0.45 * self.down)
        blocks["low-AV"] = replace(blocks["AV"], width=width, height=height)
        if self.subject.spans_frames:
            frame, rebuilt = self.subject.frame, partial(matrices.rebuilt, self.kept)
            table = self._table(f"A{k}", rebuilt, "Ak", self.kept)
            blocks["frame"] = replace(result, title=f"Frame {frame}", note=f"row {frame} of A{k}")
            blocks["Ak"] = replace(table, how="a frame in each row")
        return blocks

    def _pca(self) -> dict[str, Block]:
        subject, matrices, n, heads = self.subject, self.matrices, self.n, self._heads
        mean = partial(self._cells, "mean", (1, n), lambda: matrices.mean)
        covariance = partial(self._cells, "C", (n, n), lambda: matrices.covariance)
        result = self._picture(
            "6  Rebuilt", self._size(self.m, n) if subject.has_picture_rows else "as a picture"
        )
        average = Block("1  Mean", self._size(1, n), self.across, self._strip, mean, heads)
        if subject.spans_frames:
            average = replace(
                result,
                title=average.title,
                note="as a picture",
                draw=partial(subject.draw_mean, self.sheet),
            )
        side, bars = n if n == self.across else self.r, self._strip * (1.3 if self.is_few else 3)
        steps = {
            "A": (
                self._table("Table", self._given),
                f"n {subject.shown.layout.samples}",
            ),
            "mean": (average, "of the rows"),
            "centred": (self._table("2  Centred", lambda: matrices.centred, "centred"), "X"),
            "C": (
                Block("3  Covariance", self._size(n, n), side, side, covariance, heads),
                "X′ X / (n − 1)",
            ),
            "V": (self._vectors("4  Eigenvectors"), f"V′, {counted(self.kept, 'row')} kept"),
            "λ": (
                Block(
                    "Eigenvalues",
                    "λ" if self.is_few else "λ, log scale",
                    bars,
                    self.r,
                    self._draw_eigenvalues,
                ),
                "σ² / (n − 1)",
            ),
            "AV": (self._scores("5  Scores"), "X V"),
            "Ak": (result, "scores V′ + mean"),
        }
        return {name: replace(block, how=how) for name, (block, how) in steps.items()}

    def _given(self) -> Array:
        is_read = self.subject.is_matrix and self.subject.has_picture_rows
        return self.matrices.as_stored if is_read else self.matrices.table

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
        kept: tuple[float, float] | None = None,
    ) -> None:
        tones = self.subject.tones if name in ("A", "Ak", "mean") else None
        key = self.matrices, version
        draw_cells(self.sheet, area, shape, values, name, key, digits, tones, kept)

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

        def draw(area: QRectF) -> None:
            subject.draw_picture(self.sheet, area, subject.rank)
            self._draw_groups(area)

        return Block(title, note, width, height, draw, self._heads)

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

    def _draw_u(self, area: QRectF) -> None:
        self._cells(
            "U",
            (self.m, self.r),
            lambda: self._every(self.matrices.u.T).T,
            area,
            kept=(1, self._share),
        )
        self._mark_unready(area, is_across=True)

    def _draw_s(self, area: QRectF) -> None:
        sheet, values, kept = self.sheet, self.matrices.values, (self._share, self._share)
        if self.is_few:
            self._cells("S", (self.r, self.r), lambda: np.diag(values), area, kept=kept)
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
        return chosen / self.r, 1 + np.log10(
            np.maximum(values[chosen] / (values[0] or 1), 1e-4)
        ) / 4

    def _vectors(self, title: str) -> Block:
        def draw(area: QRectF) -> None:
            self._cells(
                "V",
                (self.r, self.n),
                lambda: self._every(self.matrices.vt),
                area,
                kept=(self._share, 1),
            )
            self._mark_unready(area, is_across=False)

        return Block(title, self._size(self.r, self.n), self.across, self.r, draw, self._heads)

    def _draw_eigenvalues(self, area: QRectF) -> None:
        if self.is_few:
            values = self.matrices.eigenvalues
            self._cells(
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

        return Block(title, self._size(self.m, self.kept), self._thickness, self.down, draw)

    def _reduced_rows(self, title: str) -> Block:
        def draw(area: QRectF) -> None:
            if self.kept:
                share, components = self._used()
                area = self.sheet.snapped(area.adjusted(0, 0, 0, (share - 1) * area.height()))
                values = partial(self._reduced, self.matrices.reduced_rows, components)
                self._cells("UA", (self.kept, self.n), values, area, self.kept)

        note = self._size(self.kept, self.n)
        return Block(title, note, self.across, self._thickness, draw, self._heads)

    def _draw_groups(self, area: QRectF) -> None:
        """A stripe beside the rows, in the colour of each one's group."""
        groups = self.subject.labels.groups if self.subject.has_picture_rows else ()
        starts = [row for row in range(len(groups)) if not row or groups[row] != groups[row - 1]]
        for start, stop in zip(starts, [*starts[1:], len(groups)], strict=False):
            top, bottom = (area.y() + area.height() * row / self.m for row in (start, stop))
            self.sheet.fill(QRectF(area.x() - 4, top, 3, bottom - top), GROUP_COLORS[groups[start]])
