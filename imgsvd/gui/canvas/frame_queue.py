"""Keeps frames coming: one is being made, the newest request waits, and all made are shown."""

from PySide6.QtCore import QObject, QTimer, Signal

from imgsvd.gui.canvas.drawing import Frame, FrameMaker, Request, pooled_frame
from imgsvd.gui.state.jobs import Lane

_PAUSE_MS = 120


class FrameQueue(QObject):
    ready = Signal(object)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._maker = FrameMaker()
        self._newest: Request | None = None
        self._making, self._pooling = Lane(self, draws=True), Lane(self)
        for lane in (self._making, self._pooling):
            lane.failed.connect(self.failed)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._pool_errors)

    @property
    def is_busy(self) -> bool:
        return self._making.is_busy or self._pooling.is_busy or self._pause.isActive()

    def ask(self, request: Request) -> None:
        self._pooling.cancel()
        self._pause.stop()
        self._newest, maker = request, self._maker
        self._making.start(lambda _: maker.make(request), self._show, interrupts=False)

    def reset(self) -> None:
        """Forget the picture in hand, with any frame of it that is on its way."""
        self._making.cancel()
        self._pooling.cancel()
        self._pause.stop()
        self._maker, self._newest = FrameMaker(), None

    def _show(self, frame: Frame) -> None:
        is_rms = frame.error_limit is not None and frame.request.scene.signed_channel is None
        if is_rms and not self._making.is_busy:
            self._pause.start()
        self.ready.emit(frame)

    def _pool_errors(self) -> None:
        if (request := self._newest) is not None:
            self._pooling.start(lambda job: pooled_frame(request, job.progress), self.ready.emit)
