"""Light and dark colours, following the system unless the user has chosen."""

from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from imgsvd.bundled import resource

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
APPEARANCES = ("System", "Light", "Dark")

_is_dark = False


def color(name: str, alpha: int = 255) -> QColor:
    value = QColor(_COLORS[name][_is_dark])
    value.setAlpha(alpha)
    return value


def apply(appearance: str) -> None:
    """Widgets that draw themselves learn of it by a palette change."""
    global _is_dark
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _is_dark = system_is_dark if appearance == "System" else appearance == "Dark"
    values = {name: pair[_is_dark] for name, pair in _COLORS.items()}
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
    application.setPalette(palette)
    application.setStyleSheet(sheet)
