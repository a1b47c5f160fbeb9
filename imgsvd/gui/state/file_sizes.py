"""Real encoded sizes of the open picture, measured in workers while something shows them."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from imgsvd.core.decomposition import Decomposition
from imgsvd.export import comparison
from imgsvd.export.pipeline import prepare
from imgsvd.export.report import Report
from imgsvd.files.formats import ISVD
from imgsvd.gui.state.document import Document
from imgsvd.gui.state.jobs import Job, Lane
from imgsvd.picture import Picture
from imgsvd.progress import stage

Rival = tuple[Picture, comparison.Point]

_PAUSE_MS = 250


class Sizes(QObject):
    curves_changed = Signal()
    shown_changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.curves: dict[str, list[comparison.Point]] = {}
        self._weights: tuple[Decomposition, int, Report, Rival | None] | None = None
        self.wants_curves = self.has_all_curves = False
        self.tracing, self.weighing = Lane(self), Lane(self)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._measure)
        self.weighing.failed.connect(self._stop_comparing)
        document.watch(self._forget_curves, "frame")
        document.watch(self._start_over, "decomposition", "rank", "is_final", "asked.wants_jpeg")

    @property
    def weights(self) -> tuple[Report | None, Rival | None]:
        """The .isvd of the picture at the current rank, and a JPEG of that file's size."""
        state = self._document.state
        if self._weights and self._weights[:2] == (state.decomposition, state.rank):
            return self._weights[2:]
        return None, None

    def want_curves(self, wanted: bool) -> None:
        self.wants_curves = wanted
        if wanted:
            self._measure()

    def cancel(self) -> None:
        self._stop_comparing()
        self._pause.stop()
        self.tracing.cancel()
        self.weighing.cancel()

    def _stop_comparing(self) -> None:
        self._document.ask(wants_jpeg=False)

    def _forget_curves(self) -> None:
        self.tracing.cancel()
        self.curves, self.has_all_curves = {}, False
        self.curves_changed.emit()

    def _start_over(self) -> None:
        self.weighing.cancel()
        self._weights = None
        if self.wants_curves or self._document.state.asked.wants_jpeg:
            self._pause.start()

    def _measure(self) -> None:
        state, shown, add_point = (
            self._document.state,
            self._document.state.decomposition,
            self._add_point,
        )
        if shown is None or not state.is_final or state.spans_frames:
            return
        order, wants_jpeg = state.target.for_format(ISVD), state.asked.wants_jpeg

        def weigh(job: Job) -> tuple[Report, Rival | None]:
            first, second = stage(job.progress, 0, 0.5), stage(job.progress, 0.5, 1)
            report = prepare(shown.picture, order, shown, first).report
            jpeg = (
                comparison.jpeg_within(shown.picture, report.bytes, second) if wants_jpeg else None
            )
            return report, jpeg

        def trace(job: Job) -> None:
            for point in comparison.measure_points(shown, job.progress):
                job.post(add_point, point)

        if self._weights is None and not self.weighing.is_busy:
            self.weighing.start(weigh, partial(self._take_weights, shown, state.rank), "Encoding")
        if self.wants_curves and not (self.has_all_curves or self.tracing.is_busy):
            self.curves = {}
            self.tracing.start(trace, self._finish_curves, "Measuring sizes")

    def _take_weights(
        self, shown: Decomposition, rank: int, weights: tuple[Report, Rival | None]
    ) -> None:
        self._weights = shown, rank, *weights
        self.shown_changed.emit()

    def _add_point(self, point: comparison.Point) -> None:
        self.curves.setdefault(point.curve, []).append(point)
        self.curves_changed.emit()

    def _finish_curves(self, _: None) -> None:
        self.has_all_curves = True
        self.curves_changed.emit()
