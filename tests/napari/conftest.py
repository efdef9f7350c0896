import os
import sys
from importlib.util import find_spec

import pytest


@pytest.fixture(scope="module")
def display(tmp_path_factory):
    """Without napari or a display, skip, or fail if HUECUT_REQUIRE_NAPARI=1."""
    give_up = pytest.fail if os.environ.get("HUECUT_REQUIRE_NAPARI") == "1" else pytest.skip
    if not find_spec("napari"):
        give_up("napari tests need the napari extra")
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        give_up("napari tests need a display (on Debian: apt install xvfb, then make test)")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NAPARI_CONFIG", str(tmp_path_factory.mktemp("napari") / "settings.yaml"))
        yield


# A new window for each test: napari can crash in Mesa if it draws after its layers are cleared.
@pytest.fixture
def viewer(display):
    import napari

    opened = napari.Viewer()
    yield opened
    opened.close()


@pytest.fixture
def user(viewer, monkeypatch):
    from tests.napari.driving import User

    with User(viewer, monkeypatch) as driver:
        yield driver
