"""Colours and the size of text. Light and dark follow the system unless the user has chosen."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontInfo, QPalette
from PySide6.QtWidgets import QApplication

from imgsvd.bundled import resource

GROUP_COLORS = ("green", "gold", "purple")
_COLORS = {  # light, dark
    "window": ("#f7f8fa", "#23262b"),
    "base": ("#ffffff", "#2e3238"),
    "canvas": ("#dfe2e7", "#141619"),
    "hover": ("#eceff4", "#3a3f47"),
    "selected": ("#e0eafd", "#2b3d60"),
    "line": ("#dde1e7", "#383d45"),
    "border": ("#c2c8d1", "#505761"),
    "text": ("#1b1f26", "#e9ebef"),
    "muted": ("#5a6370", "#a3abb7"),
    "faint": ("#9aa2ae", "#6b737f"),
    "accent": ("#2457c5", "#7aa5f7"),
    "accent_hover": ("#1c48a8", "#94b7f9"),
    "on_accent": ("#ffffff", "#10151f"),
    "problem": ("#b3261e", "#ff9d94"),
    "problem_ground": ("#fde7e4", "#55292a"),
    "red": ("#d1490b", "#ff8552"),
    "green": ("#00875f", "#3ecf9f"),
    "blue": ("#1668c7", "#66b0ff"),
    "purple": ("#9c4a9f", "#dd9be0"),
    "gold": ("#a87400", "#ffc640"),
    "kept": ("#1b1f26", "#5ee1ff"),
    "ticked": ("#2457c5", "#4f80e0"),
    # On and of a matrix's cells, whose colour scale is the same in both.
    "ink": ("#1b1f26", "#1b1f26"),
    "pale_ink": ("#59626e", "#59626e"),
    "blank": ("#f7f7f7", "#f7f7f7"),
    "positive": ("#a01423", "#a01423"),
}
_Role = QPalette.ColorRole
_ROLES = {
    "window": (_Role.Window,),
    "base": (_Role.Base, _Role.Button, _Role.ToolTipBase),
    "hover": (_Role.AlternateBase,),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "faint": (_Role.PlaceholderText,),
    "accent": (_Role.Highlight, _Role.Accent, _Role.Link),
    "on_accent": (_Role.HighlightedText,),
}
_TEXT_SIZES = {"normal": 1, "medium": 1.2, "large": 1.75}
TEXT_SCALES = (0.85, 1.0, 1.15, 1.3, 1.5)
APPEARANCES = ("System", "Light", "Dark")

_is_dark, _paper_scale = False, 0.0


def color(name: str, alpha: int = 255) -> QColor:
    return paper_color(name, alpha) if _paper_scale else _color(name, alpha, _is_dark)


def is_on_paper() -> bool:
    return bool(_paper_scale)


def paper_color(name: str, alpha: int = 255) -> QColor:
    """For any thread."""
    return _color("base" if name == "window" else name, alpha, is_dark=False)


def _color(name: str, alpha: int, is_dark: bool) -> QColor:
    value = QColor(_COLORS[name][is_dark])
    value.setAlpha(alpha)
    return value


def stroke_scale() -> float:
    """The device pixels in a plot's line of width 1. Qt does not scale a cosmetic pen."""
    return _paper_scale or _application().devicePixelRatio()


@contextmanager
def on_paper(scale: float) -> Iterator[None]:
    """Meanwhile the colours are those for white paper, and lines are `scale` times as wide."""
    global _paper_scale
    _paper_scale = scale
    try:
        yield
    finally:
        _paper_scale = 0.0


def _application() -> QApplication:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    return application


def apply(appearance: str, text_scale: float) -> None:
    """Widgets that draw themselves learn of it by a change of palette or font."""
    global _is_dark
    application = _application()
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _is_dark = system_is_dark if appearance == "System" else appearance == "Dark"
    points = QFontInfo(application.font()).pointSizeF() * text_scale
    values = {name: pair[_is_dark] for name, pair in _COLORS.items()}
    values |= {name: f"{points * factor:.1f}pt" for name, factor in _TEXT_SIZES.items()}
    values["tick"] = resource("tick.svg").as_posix().replace('"', '\\"')
    sheet = Template(resource("window.qss").read_text()).substitute(values)
    if sheet == application.styleSheet():
        return
    palette = QPalette(color("base"), color("window"))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(role, color(name))
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, color("faint"))
    if not application.styleSheet():
        application.setStyle("Fusion")
    # Qt walks a list of all widgets, and crashes if the collector deletes one meanwhile.
    if application.styleSheet():
        gc.collect()
    application.setPalette(palette)
    application.setStyleSheet(sheet)
