"""Encoded sizes of the open picture, measured in workers while something shows them.

The encoders are imported by the workers, so that the window starts without them.
"""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from imgsvd.data.picture import Picture
from imgsvd.decomposition.methods import SVD
from imgsvd.decomposition.protocol import Decomposition
from imgsvd.export.comparison import Comparison, Point
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.jobs import Job, Lane
from imgsvd.measure.measures import LOOK, PSNR, Measure

if TYPE_CHECKING:
    from imgsvd.export.report import Report

Rival = tuple[Picture, Point]
_Cut = tuple[str, str, int]
"""A method, a colour and a rank."""

_PAUSE_MS = 250


class Sizes(QObject):
    """The curves come first, and then the file of the current rank."""

    curves_changed = Signal()
    shown_changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._chosen, self._wants_curves = LOOK, False
        self.curves: dict[str, list[Point]] = {}
        self._comparison, self._traced = Comparison(), set[Measure]()
        self._reports: dict[_Cut, Report] = {}
        self._rival: tuple[_Cut, Rival] | None = None
        self._principal: Decomposition | None = None
        self.tracing, self.weighing = Lane(self), Lane(self)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._measure)
        self.weighing.failed.connect(self._stop_comparing)
        document.watch(self._forget, "frame")
        document.watch(self._follow, "decomposition", "rank", "is_final", "asked.wants_jpeg")

    @property
    def has_look(self) -> bool:
        frame = self._document.state.frame
        return frame is None or not frame.is_measurement

    @property
    def measure(self) -> Measure:
        """What `curves` are made for."""
        return self._chosen if self.has_look else PSNR

    @property
    def has_all_curves(self) -> bool:
        return self.measure in self._traced

    @property
    def estimates(self) -> list[Point]:
        return [point for curve in self.curves.values() for point in curve if point.is_estimate]

    @property
    def weights(self) -> "tuple[Report | None, Rival | None]":
        """The .isvd of the picture at the current rank, and a JPEG of that file's size."""
        if (cut := self._cut) is None:
            return None, None
        rival = self._rival[1] if self._rival and self._rival[0] == cut else None
        return self._reports.get(cut), rival

    @property
    def _exact(self) -> Decomposition | None:
        state = self._document.state
        return state.decomposition if state.is_final and not state.spans_frames else None

    @property
    def _cut(self) -> _Cut | None:
        shown = self._exact
        return (shown.method, shown.color, self._document.state.rank) if shown else None

    def want_curves(self, wanted: bool) -> None:
        """Once they are not wanted, the files in hand are finished and kept, and no more begun."""
        self._wants_curves = wanted
        if wanted:
            self._measure()

    def choose(self, measure: Measure) -> None:
        self._chosen = measure
        self._show_curves()
        self._measure()

    def cancel(self) -> None:
        self._stop_comparing()
        self._pause.stop()
        for lane in (self.tracing, self.weighing):
            lane.cancel()

    def _stop_comparing(self) -> None:
        self._document.ask(wants_jpeg=False)

    def _forget(self) -> None:
        for lane in (self.tracing, self.weighing):
            lane.cancel()
        self._comparison, self._traced, self._reports = Comparison(), set(), {}
        self._rival = self._principal = None
        self._show_curves()

    def _follow(self) -> None:
        self.weighing.cancel()
        shown = self._exact
        if shown and shown.method == SVD.name and (shown.color != "rgb" or len(shown.axes) == 1):
            self._principal = shown  # The whole-image curve needs it, whatever is shown by then.
        if self._wants_curves or self._document.state.asked.wants_jpeg:
            self._pause.start()

    def _measure(self) -> None:
        shown, cut = self._exact, self._cut
        if shown is None or cut is None:
            return
        wants_jpeg, (report, rival) = self._document.state.asked.wants_jpeg, self.weights
        if self._wants_curves and not (self.has_all_curves or self.tracing.is_busy):
            self._trace(shown)
        has_turn = self._wants_curves and self.has_all_curves
        if self.weighing.is_busy:
            return
        if report is None and (has_turn or wants_jpeg):
            self._weigh(shown, cut)
        elif report and wants_jpeg and not rival:
            self._find_rival(shown.picture, cut, report.bytes)

    def _trace(self, shown: Decomposition) -> None:
        measure, done, known = self.measure, self._comparison.variants, self._principal or shown

        def trace(job: Job) -> None:
            from imgsvd.export.tracing import first_points

            first_points(shown.picture, measure, done, known, job.progress, partial(job.post, add))

        def add(points: list[Point]) -> None:
            self._comparison.add(points)
            self._show_curves()

        def finish(_: None) -> None:
            self._traced.add(measure)
            self._measure()
            self._show_curves()

        self.tracing.start(trace, finish, "Measuring sizes")

    def _weigh(self, shown: Decomposition, cut: _Cut) -> None:
        target = self._document.state.target

        def weigh(job: Job) -> "Report":
            from imgsvd.export.pipeline import prepare
            from imgsvd.formats import ISVD

            return prepare(shown.picture, target.for_format(ISVD), shown, job.progress).report

        def keep(report: "Report") -> None:
            self._reports[cut] = report
            self._measure()
            self.shown_changed.emit()

        self.weighing.start(weigh, keep, "Encoding")

    def _find_rival(self, picture: Picture, cut: _Cut, size: int) -> None:
        def find(job: Job) -> Rival:
            from imgsvd.export.tracing import jpeg_within

            return jpeg_within(picture, size, job.progress)

        def keep(rival: Rival) -> None:
            self._rival = cut, rival
            self._measure()
            self.shown_changed.emit()

        self.weighing.start(find, keep, "Encoding")

    def _show_curves(self) -> None:
        self.curves = self._comparison.curves(self.measure)
        self.curves_changed.emit()
