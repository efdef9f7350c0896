"""Uses the panel as a person does: opens it from the installed manifest, and clicks its buttons."""

import sys
import time

from magicgui import widgets
from napari.utils.notifications import notification_manager
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

PATIENCE = 120  # seconds; a first run compiles, perhaps on a busy machine


class User:
    def __init__(self, viewer, monkeypatch):
        self.viewer, self.monkeypatch, self.notices = viewer, monkeypatch, []
        monkeypatch.setattr(sys, "excepthook", notification_manager.receive_error)
        self.dock, self.panel = viewer.window.add_plugin_dock_widget("huecut")

    def __enter__(self):
        notification_manager.notification_ready.connect(self._notice)
        return self

    def __exit__(self, *_):
        notification_manager.notification_ready.disconnect(self._notice)
        self.viewer.window.remove_dock_widget(self.dock)
        assert not self.errors()

    def _notice(self, notice):
        self.notices.append(notice)

    def errors(self):
        """Those since it was last asked. None may come with a traceback."""
        notices, self.notices = self.notices, []
        for notice in notices:
            if hasattr(notice, "exception"):
                raise notice.exception
        return [notice.message for notice in notices if notice.severity == "error"]

    def click(self, text):
        button = self.panel.buttons[text]
        assert button.enabled, text
        QTest.mouseClick(button.native, Qt.MouseButton.LeftButton)

    def wait(self, panel=None):
        deadline = time.monotonic() + PATIENCE
        while (self.panel if panel is None else panel).is_busy:
            assert time.monotonic() < deadline
            self.breathe()

    def breathe(self):
        QTest.qWait(0)
        time.sleep(0.01)  # Unlike Qt's wait, this lets the worker's Python run.

    def press(self, text, file=None, **controls):
        """Set controls, click a button, choose `file` if it asks for one, and wait."""
        for name, value in controls.items():
            getattr(self.panel, name).value = value
        self.monkeypatch.setattr(widgets, "show_file_dialog", lambda *_: file and str(file))
        self.click(text)
        self.wait()
