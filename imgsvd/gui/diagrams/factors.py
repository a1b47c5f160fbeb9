"""The Factors view: U S V' with both reductions, or the steps of PCA."""

from dataclasses import replace
from functools import partial

from imgsvd.gui.diagrams.blocks import Arrangement, Block, Layout, arrange, draw_blocks
from imgsvd.gui.diagrams.page import color_key, dot_key, page, remark
from imgsvd.gui.diagrams.parts import Parts
from imgsvd.gui.diagrams.sheet import Sheet
from imgsvd.gui.diagrams.subject import Subject
from imgsvd.gui.numbers import counted, subscript
from imgsvd.gui.theme import GROUP_COLORS

_PICTURE_SVD = (
    "Ak = U × S × V / AV UA",
    "Ak = U × S × V / low-AV UA",
    "Ak = U × S+low-AV × V+UA",
)
_MATRIX_SVD = (
    "A ≈ Ak = U × S × V / AV UA",
    "A ≈ Ak / = U × S × V / AV UA",
    "Ak = U × S × V / AV UA",
)
_STACK_SVD = ("Ak = U × S × V / frame | AV UA",)
_PCA = (
    # Each of them has the steps in reading order.
    "A − mean = centred → C / V λ | AV → Ak",
    "A − mean = centred → C → V λ | AV → Ak",
    "A − mean = centred / C → V λ / AV → Ak",
    "A − mean = centred / C → V λ | AV → Ak",
)


def draw_factors(subject: Subject, sheet: Sheet) -> None:
    parts, k = Parts(subject, sheet), subscript(subject.kept)
    blocks, title = _pca if subject.is_centred else _svd, f"A{k} = U{k} S{k} V{k}′"
    if subject.is_centred:
        title = f"PCA of the {subject.shown.layout.samples}, {counted(subject.kept, 'component')}"
    body, foot = page(sheet, subject.of_channel(title), subject.summary, subject.status)

    def lay_out() -> Layout:
        # Laid out for the highest rank, so that nothing moves with the slider.
        widest = blocks(Parts(subject, sheet, len(parts.matrices.values)))
        return arrange(sheet, body, widest, _arrangements(subject), not subject.is_matrix)

    key = subject.shown, subject.channel, body, sheet.line, sheet.ratio
    draw_blocks(sheet, blocks(parts), sheet.remember("layout", key, lay_out))
    groups = zip(subject.labels.group_names, GROUP_COLORS, strict=False)
    foot = dot_key(sheet, color_key(sheet, foot), [(name, color, False) for name, color in groups])
    is_shortened = (parts.down, parts.across) != parts.matrices.shape
    scale = "Long sides are shortened." if is_shortened else "Drawn to scale."
    kept = "The framed part is kept."
    if not parts.is_few and parts.kept < parts.r:
        kept, scale = "The framed part is kept, and enlarged.", "The rest is broken off."
    elif not parts.is_few:
        kept, scale = "All is kept.", "Not to scale."
    remark(sheet, foot, kept, scale, "Colours are scaled for each matrix.")


def _arrangements(subject: Subject) -> tuple[Arrangement, ...]:
    if subject.is_centred:
        return _PCA
    if subject.style.has_a_frame_a_row:
        return _STACK_SVD
    return _MATRIX_SVD if subject.is_matrix else _PICTURE_SVD


def _svd(parts: Parts) -> dict[str, Block]:
    matrices, k, r = parts.matrices, subscript(parts.kept), parts.r
    result = parts.picture(f"A{k}", parts.size(parts.m, parts.n))
    scores, kept = parts.scores(f"A V{k}"), f"{parts.kept:,} kept"
    blocks = {
        "A": parts.table("A", parts.given),
        "Ak": result,
        "U": Block("U", parts.size(parts.m, r), parts.inner, parts.down, parts.draw_u, how=kept),
        "S": Block("S", parts.size(r, r), parts.inner, parts.inner, parts.draw_s, how=kept),
        "V": replace(parts.vectors("V′"), how=kept),
        "AV": replace(scores, how="fewer columns"),
        "UA": replace(parts.reduced_rows(f"U{k}′ A"), how="fewer rows"),
    }
    width, height = (r, parts.down) if parts.is_few else (r / 4, 0.3 * parts.down)
    blocks["low-AV"] = replace(blocks["AV"], width=width, height=height)
    if parts.subject.style.has_a_frame_a_row:
        frame, rebuilt = parts.subject.frame, partial(matrices.rebuilt, parts.kept)
        table = parts.table(f"A{k}", rebuilt, "Ak", parts.kept)
        blocks["frame"] = replace(result, title=f"Frame {frame}", note=f"row {frame} of A{k}")
        blocks["Ak"] = replace(table, how="a frame in each row")
    return blocks


def _pca(parts: Parts) -> dict[str, Block]:
    subject, matrices, n, heads = parts.subject, parts.matrices, parts.n, parts.heads
    mean = partial(parts.cells, "mean", (1, n), lambda: matrices.mean)
    covariance = partial(parts.cells, "C", (n, n), lambda: matrices.covariance)
    result = parts.picture(
        "6  Rebuilt", parts.size(parts.m, n) if subject.style.is_the_picture else "as a picture"
    )
    average = Block("1  Mean", parts.size(1, n), parts.across, parts.strip, mean, heads)
    if subject.style.has_a_frame_a_row:
        average = replace(
            result,
            title=average.title,
            note="as a picture",
            draw=partial(subject.draw_mean, parts.sheet),
        )
    side, bars = n if n == parts.across else parts.r, parts.strip * (1.3 if parts.is_few else 3)
    table, centred = (
        parts.table("Table", parts.given),
        parts.table("2  Centred", lambda: matrices.centred, "centred"),
    )
    square = Block("3  Covariance", parts.size(n, n), side, side, covariance, heads)
    scale = "λ" if parts.is_few else "λ, log scale"
    values = Block("Eigenvalues", scale, bars, parts.r, parts.draw_eigenvalues)
    vectors = f"V′, {counted(parts.kept, 'row')} kept" if parts.is_few else "V′"
    steps = {
        "A": (table, f"n {subject.shown.layout.samples}"),
        "mean": (average, "of the rows"),
        "centred": (centred, "X"),
        "C": (square, "X′ X / (n − 1)"),
        "V": (parts.vectors("4  Eigenvectors"), vectors),
        "λ": (values, "σ² / (n − 1)"),
        "AV": (parts.scores("5  Scores"), "X V"),
        "Ak": (result, "scores V′ + mean"),
    }

    return {name: replace(block, how=how) for name, (block, how) in steps.items()}
