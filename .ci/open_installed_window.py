"""Open every sample in the installed package's window, on a real display."""

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from imgsvd.bundled import manual_folder
from imgsvd.gui import MainWindow
from imgsvd.gui.samples import SAMPLES

application = QApplication([])
window, loop = MainWindow(), QEventLoop()
window.show()
window.frame_shown.connect(lambda _: loop.exit(0))
window.open_failed.connect(lambda _: loop.exit(1))
assert not window.windowIcon().pixmap(32).isNull()
for name in SAMPLES:
    window.opener.open_sample(name)
    assert loop.exec() == 0, name
assert (manual_folder() / "window.md").is_file() and "site-packages" in str(manual_folder())
window.close()
print(f"The installed window opened {len(SAMPLES)} samples on {application.platformName()}.")
