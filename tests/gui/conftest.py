import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication

from imgsvd.gui import MainWindow
from tests.gui.user import User
from tests.pictures import photograph


@pytest.fixture
def window(qtbot, tmp_path_factory):
    settings = str(tmp_path_factory.mktemp("settings"))
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, settings)
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    window = MainWindow()
    qtbot.addWidget(window)
    window.resize(1280, 720)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    return window


@pytest.fixture
def user(window, qtbot):
    return User(window, qtbot)


@pytest.fixture
def loaded(user, photo_file):
    user.open(photo_file)
    return user


@pytest.fixture(scope="session")
def large_file(tmp_path_factory):
    """Large enough for a preview, and for a refinement that can be interrupted."""
    path = tmp_path_factory.mktemp("large") / "large.bmp"
    Image.fromarray(photograph(1500, 1700)).save(path)
    return path


@pytest.fixture
def deep_file(photo, tmp_path):
    path = tmp_path / "deep.npy"
    np.save(path, photo[..., 1].astype(np.uint16) * 4 + 1000)
    return path
