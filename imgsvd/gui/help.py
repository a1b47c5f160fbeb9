"""The Help menu's short texts."""

from imgsvd import __version__
from imgsvd.gui.samples import SAMPLES

KEYS = """Left, Right: one rank down or up
Hold Space: the original
Wheel: zoom
Drag, or Shift and an arrow: pan
Double click: 100 %, or back to fit
Alt and Left or Right: move the divider
Ctrl and an arrow: read a pixel’s values
Tab: the next control
Esc: leave full screen, or cancel the work in hand

The menus list the other shortcuts."""

_CREDITS = "\n".join(f"{name}: {each.credit}" for name, each in SAMPLES.items() if each.credit)
ABOUT = f"imgsvd {__version__}\nImage compression by SVD and PCA.\n\n{_CREDITS}"
