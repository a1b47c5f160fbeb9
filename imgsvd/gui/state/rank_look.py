"""How the picture at the current rank looks, scored once the rank has come to rest."""

from PySide6.QtCore import QObject, QTimer, Signal

from imgsvd.gui.state.document import Document
from imgsvd.gui.state.jobs import Job, Lane

_PAUSE_MS = 300


class RankLook(QObject):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document, self.lane = document, Lane(self)
        self.score: float | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._measure)
        document.watch(self._start_over, "decomposition", "rank", "frame")

    def _start_over(self) -> None:
        self.lane.cancel()
        self._pause.start()
        if self.score is not None:
            self._take(None)

    def _measure(self) -> None:
        shown, rank = self._document.state.at_rank, self._document.state.rank
        if shown is None or shown.picture.is_measurement:
            return

        frame = self._document.state.frame_shown

        def work(job: Job) -> float:
            from imgsvd.measure.look import look

            original = shown.picture.shown_frame(frame)
            return look(
                original, original.approximated(shown.frame_pixels(rank, frame, job.progress))
            )

        self.lane.start(work, self._take)

    def _take(self, score: float | None) -> None:
        self.score = score
        self.changed.emit()
