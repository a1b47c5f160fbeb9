"""What the window remembers."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QStandardPaths

from imgsvd.gui.theme import TEXT_SCALES

_MOST_RECENT = 10


class Preferences:
    def __init__(self) -> None:
        self._store = QSettings(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, "imgsvd", "imgsvd"
        )

    @property
    def geometry(self) -> QByteArray:
        value = self._store.value("geometry")
        return value if isinstance(value, QByteArray) else QByteArray()

    @property
    def appearance(self) -> str:
        return str(self._store.value("appearance", "System"))

    @property
    def text_scale(self) -> float:
        stored = str(self._store.value("text_scale"))
        return next((scale for scale in TEXT_SCALES if str(scale) == stored), 1.0)

    @property
    def folder(self) -> Path:
        pictures = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.PicturesLocation)
        folder = Path(str(self._store.value("folder", pictures)))
        return folder if folder.is_dir() else Path.home()

    @property
    def recent(self) -> list[Path]:
        value = self._store.value("recent", [], list)
        return [Path(path) for path in value] if isinstance(value, list) else []

    def choices(self, group: str, defaults: list[str]) -> list[str]:
        value = self._store.value(group, [], list)
        stored = [str(each) for each in value] if isinstance(value, list) else []
        return stored[: len(defaults)] if len(stored) >= len(defaults) else defaults

    def set(self, name: str, value: object) -> None:
        self._store.setValue(name, value)

    def remember(self, path: Path) -> None:
        path = path.absolute()
        paths = [path, *(each for each in self.recent if each != path)]
        self.set("recent", [str(each) for each in paths[:_MOST_RECENT]])
        self.set("folder", str(path.parent))

    def flush(self) -> None:
        self._store.sync()
