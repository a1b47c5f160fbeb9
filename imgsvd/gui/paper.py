"""Figures for papers and slides, as SVG, PDF or PNG on white."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from xml.etree import ElementTree

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QFont, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QTransform
from PySide6.QtSvg import QSvgGenerator

from imgsvd.gui import theme
from imgsvd.gui.diagrams.view import Diagram, DiagramView, sheet_font
from imgsvd.gui.panel.plot import Plot

KINDS = {"PDF": ".pdf", "SVG": ".svg", "PNG": ".png"}

_RATIO = 3
"""An image's pixels in a logical one."""
_DOTS_AN_INCH, _MARGIN = 96, 12
_SVG, _POINT = "http://www.w3.org/2000/svg", re.compile(r"([-+.\de]+),([-+.\de]+)")
_DIAGRAM, _PLOT = QSize(960, 600), QSize(440, 320)


def diagram_file(diagram: Diagram, font: QFont, extension: str) -> bytes:
    """For any thread."""
    sheet = diagram.on_paper(QSizeF(_DIAGRAM), _RATIO, font)
    return _file(_DIAGRAM, extension, lambda painter: sheet.paint(painter, theme.paper_color))


def plots_file(parts: Sequence[Plot | DiagramView], extension: str) -> bytes:
    """Side by side. For the GUI thread."""

    def paint(painter: QPainter) -> None:
        painter.translate(_MARGIN, _MARGIN)
        for part in parts:
            if isinstance(part, Plot):
                part.draw_on_paper(painter, _PLOT, _RATIO if extension == ".png" else 1)
            elif part.diagram:
                sheet = part.diagram.on_paper(QSizeF(_PLOT), _RATIO, sheet_font(part))
                sheet.paint(painter, theme.paper_color)
            painter.translate(_PLOT.width() + _MARGIN, 0)

    width = len(parts) * (_PLOT.width() + _MARGIN) + _MARGIN
    return _file(QSize(width, _PLOT.height() + 2 * _MARGIN), extension, paint)


def _file(size: QSize, extension: str, paint: Callable[[QPainter], None]) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device = _device(size, extension, buffer)
    with QPainter(device) as painter:
        painter.fillRect(QRect(0, 0, *size.toTuple()), Qt.GlobalColor.white)
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        paint(painter)
    if isinstance(device, QImage):
        device.save(buffer, "PNG", 70)  # type: ignore[call-overload]
    data = bytes(buffer.data().data())
    return _with_plain_strokes(data) if extension == ".svg" else data


def _with_plain_strokes(svg: bytes) -> bytes:
    """A plot's lines are in data units, with a stroke that is not to be scaled. Many programs
    scale it all the same, so their points are moved to the page's units."""
    ElementTree.register_namespace("", _SVG)
    ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")
    root = ElementTree.fromstring(svg)
    for group in root.findall(".//*[@transform]"):
        for shape in group.iterfind("*[@vector-effect='non-scaling-stroke']"):
            to_page = QTransform(*map(float, group.attrib["transform"][7:-1].split(",")))
            for name in {"d", "points"} & set(shape.attrib):
                shape.set(name, _POINT.sub(partial(_moved, to_page), shape.attrib[name]))
                back = to_page.inverted()[0]
                terms = back.m11(), back.m12(), back.m21(), back.m22(), back.dx(), back.dy()
                shape.set("transform", f"matrix({','.join(map(repr, terms))})")
                del shape.attrib["vector-effect"]
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _moved(transform: QTransform, point: re.Match[str]) -> str:
    moved = transform.map(QPointF(*map(float, point.groups())))
    return f"{moved.x():.2f},{moved.y():.2f}"


def _device(size: QSize, extension: str, buffer: QBuffer) -> QPaintDevice:
    if extension == ".svg":
        svg = QSvgGenerator()  # It ignores clipping, which SVG 1.1 would apply to the wrong shapes.
        svg.setOutputDevice(buffer)
        svg.setResolution(_DOTS_AN_INCH)
        svg.setSize(size)
        svg.setViewBox(QRectF(0, 0, *size.toTuple()))
        svg.setTitle("imgsvd")
        svg.setDescription("")
        return svg
    if extension == ".pdf":
        pdf = QPdfWriter(buffer)
        pdf.setResolution(_DOTS_AN_INCH)
        inches, exactly = QSizeF(size) / _DOTS_AN_INCH, QPageSize.SizeMatchPolicy.ExactMatch
        pdf.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", exactly))
        pdf.setPageMargins(QMarginsF())
        return pdf
    image = QImage(size * _RATIO, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_RATIO)
    return image
