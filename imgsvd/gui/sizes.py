"""Real encoded sizes of the open picture, measured in workers while something shows them."""

from PySide6.QtCore import QObject, QTimer, Signal

from imgsvd import files
from imgsvd.export import comparison
from imgsvd.export.pipeline import prepare
from imgsvd.export.report import Report
from imgsvd.export.target import Target
from imgsvd.gui.document import Document
from imgsvd.gui.jobs import Job, Lane
from imgsvd.picture import Picture
from imgsvd.progress import stage

Rival = tuple[Picture, comparison.Point]

_PAUSE_MS = 250


class Sizes(QObject):
    curves_changed = Signal()
    shown_changed = Signal()
    given_up = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.curves: dict[str, list[comparison.Point]] = {}
        self.as_shown: Report | None = None
        """The .isvd of the picture at the current rank."""
        self.jpeg: Rival | None = None
        """A JPEG of that file's size."""
        self.wants_curves = self.wants_jpeg = self.has_all_curves = False
        self.tracing, self.weighing = Lane(self), Lane(self)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._measure)
        self.weighing.failed.connect(self.given_up)
        document.picture_changed.connect(self._forget_curves)
        document.rank_changed.connect(self._forget_rank)

    def want_curves(self, wanted: bool) -> None:
        self.wants_curves = wanted
        if wanted:
            self._measure()

    def want_jpeg(self, wanted: bool) -> None:
        self.wants_jpeg = wanted
        if wanted:
            self._forget_rank()
        else:
            self.shown_changed.emit()

    def cancel(self) -> None:
        self._pause.stop()
        self.tracing.cancel()
        self.weighing.cancel()
        self.given_up.emit()

    def _forget_curves(self) -> None:
        self.tracing.cancel()
        self.curves, self.has_all_curves = {}, False
        self.curves_changed.emit()

    def _forget_rank(self) -> None:
        self.weighing.cancel()
        self.as_shown = self.jpeg = None
        if self.wants_curves or self.wants_jpeg:
            self._pause.start()
        self.shown_changed.emit()

    def _measure(self) -> None:
        document, shown = self._document, self._document.decomposition
        if shown is None or not document.is_final:
            return
        target = Target(rank=document.rank, method=shown.method, color=shown.color)
        wants_jpeg = self.wants_jpeg

        def weigh(job: Job) -> tuple[Report, Rival | None]:
            first, second = stage(job.progress, 0, 0.5), stage(job.progress, 0.5, 1)
            report = prepare(shown.picture, files.ISVD, target, shown, first).report
            jpeg = (
                comparison.jpeg_within(shown.picture, report.bytes, second) if wants_jpeg else None
            )
            return report, jpeg

        def trace(job: Job) -> None:
            for point in comparison.measure_points(shown, job.progress):
                job.post(self._add_point, point)

        if self.as_shown is None and not self.weighing.is_busy:
            self.weighing.start(weigh, self._take_weights, "Encoding")
        if self.wants_curves and not (self.has_all_curves or self.tracing.is_busy):
            self.curves = {}
            self.tracing.start(trace, self._finish_curves, "Measuring sizes")

    def _take_weights(self, weights: tuple[Report, Rival | None]) -> None:
        self.as_shown, self.jpeg = weights
        self.shown_changed.emit()

    def _add_point(self, point: comparison.Point) -> None:
        self.curves.setdefault(point.curve, []).append(point)
        self.curves_changed.emit()

    def _finish_curves(self, _: None) -> None:
        self.has_all_curves = True
        self.curves_changed.emit()
