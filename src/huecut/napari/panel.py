"""The panel: it reads its controls, starts a job, and shows what the job found."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

import napari
import numpy as np
from magicgui import widgets
from magicgui.types import FileDialogMode
from napari.layers import Image, Labels, Layer
from napari.qt.threading import create_worker
from napari.utils.notifications import notification_manager, show_error, show_info
from qtpy.compat import isalive

import huecut
from huecut.napari import jobs
from huecut.napari.planes import Planes, Strokes


class Panel(widgets.Container):
    """huecut's dock widget. `model` is the model that was last found, taught or loaded."""

    def __init__(self, viewer: napari.Viewer) -> None:
        self._viewer = viewer
        self.model: huecut.Model | None = None
        self._classes: jobs.Found | None = None  # whose objects can be found
        self._shown: jobs.Found | None = None
        self._worker: Any = None

        self.image = widgets.ComboBox(label="Image", choices=lambda _: self._layers(Image))
        self.all_planes = widgets.CheckBox(text="All planes of a stack")
        self.use_limits = widgets.CheckBox(text="Contrast limits are black and white")
        self.n_classes = widgets.SpinBox(label="Classes (0: auto)", max=255)
        self.detail = widgets.FloatSpinBox(label="Detail", value=0.5, max=1, step=0.05)
        self.strokes = widgets.ComboBox(label="Strokes", choices=lambda _: self._layers(Labels))
        self.names = widgets.LineEdit(label="Names", tooltip="In order of label, with commas")
        self.names.native.setPlaceholderText("soil, leaf")
        self.steady = widgets.CheckBox(text="Brightness tells classes apart")
        self.of_class = widgets.Select(choices=self._class_choices, tooltip="Ctrl-click for more")
        self.of_class.min_height = self.of_class.max_height = 72
        self.min_area = widgets.SpinBox(label="Least area (0: auto)", max=10**6)
        self.split = widgets.CheckBox(text="Split objects that touch")
        self.report = widgets.TextEdit()
        self.report.read_only = True
        self.progress = widgets.ProgressBar(max=0, tooltip="A first run also compiles")
        self.buttons: dict[str, widgets.PushButton] = {}

        sections: dict[str, list[Any]] = {
            "": [_row(self.image), self.all_planes, self.use_limits],
            "Find": [
                _row(self.n_classes, self._button("Find classes", self._find_classes)),
                _row(self.detail, self._button("Find regions", self._find_regions)),
            ],
            "Teach": [
                _row(self.strokes, self._button("New strokes", self._new_strokes)),
                _row(self.names, self._button("Teach", self._teach)),
                self.steady,
            ],
            "Model": [
                _row(
                    self._button("Load…", self._load_model),
                    self._button("Save…", self._save_model),
                    self._button("Apply", self._apply),
                )
            ],
            "Objects": [
                self.of_class,
                _row(self.min_area, self._button("Find objects", self._find_objects)),
                self.split,
            ],
            "Result": [
                self.report,
                _row(
                    self._button("Save table…", self._save_table), self._button("Stop", self._stop)
                ),
                self.progress,
            ],
        }
        super().__init__(labels=False)
        for title, controls in sections.items():
            self.extend([widgets.Label(value=f"<b>{title}</b>")] * bool(title) + controls)
        self.image.changed.connect(self._enable)
        self._enable()

    @property
    def is_busy(self) -> bool:
        return self._worker is not None

    def reset_choices(self, *_: Any) -> None:
        """napari calls this whenever its list of layers changes."""
        super().reset_choices()
        self._enable()

    def _button(self, text: str, action: Callable[[], None]) -> widgets.PushButton:
        def press() -> None:
            try:
                action()
            except huecut.HuecutError as error:
                self._fail(error)

        button = self.buttons[text] = widgets.PushButton(text=text)
        button.clicked.connect(press)
        return button

    def _layers(self, kind: type[Layer]) -> list[tuple[str, Any]]:
        layers = (layer for layer in self._viewer.layers if isinstance(layer, kind))
        return [(layer.name, layer) for layer in layers if not _is_result(layer)]

    def _class_choices(self, _: object) -> list[tuple[str, int]]:
        names = self._classes.results[0].names if self._classes else ()
        return [(name, label) for label, name in enumerate(names, 1)]

    def _enable(self) -> None:
        has_image = self.image.value is not None
        ready = {
            "Teach": has_image and self.strokes.value is not None,
            "Load…": True,
            "Save…": self.model is not None,
            "Apply": has_image and self.model is not None,
            "Find objects": self._classes is not None,
            "Save table…": self._shown is not None,
        }
        for text, button in self.buttons.items():
            button.enabled = ready.get(text, has_image) and not self.is_busy
        self.buttons["Stop"].enabled = self.is_busy
        self.progress.visible = self.is_busy
        self.all_planes.enabled = has_image and self.image.value.ndim > 2

    def _planes(self) -> Planes:
        return Planes(self.image.value, None if self.all_planes.value else self._viewer.dims.point)

    def _reading(self) -> dict[str, Any]:
        limits = tuple(map(float, self.image.value.contrast_limits))
        return {"value_range": limits} if self.use_limits.value else {}

    def _find_classes(self) -> None:
        self._find(jobs.find_classes, self._planes(), self.n_classes.value or None, self._reading())

    def _find_regions(self) -> None:
        self._find(jobs.find_regions, self._planes(), self.detail.value, self._reading())

    def _new_strokes(self) -> None:
        planes = Planes(self.image.value)
        blank = np.zeros(planes.shape, np.uint8)
        layer = self._viewer.add_labels(blank, name="strokes", opacity=1, **planes.placement)
        layer.mode, layer.brush_size = "paint", max(3, min(planes.shape[-2:]) // 80)
        self.strokes.reset_choices()
        self.strokes.value = layer

    def _teach(self) -> None:
        strokes = Strokes(self.strokes.value, Planes(self.image.value), self._viewer.dims.point)
        names = [name.strip() for name in self.names.value.split(",") if name.strip()]
        light = "steady" if self.steady.value else "varying"
        self._find(jobs.teach, self._planes(), strokes, names, light, self._reading())

    def _apply(self) -> None:
        self._find(jobs.apply, self._planes(), self.model, self._reading())

    def _find_objects(self) -> None:
        if self._classes is None or not self.of_class.value:
            raise huecut.HuecutError("choose the classes that make up the objects, in the list")
        options = self._classes, self.of_class.value, self.split.value, self.min_area.value or None
        self._start(lambda: jobs.find_objects(*options), self._show)

    def _load_model(self) -> None:
        def keep(model: huecut.Model) -> None:
            self.model = model
            show_info(f"Loaded a model of {', '.join(model.names)}")

        if path := self._ask("Load a model", "*.json"):
            self._start(lambda: huecut.load_model(path), keep)

    def _save_model(self) -> None:
        if (model := self.model) and (path := self._ask("Save the model", "*.json", "model.json")):
            self._start(lambda: model.save(path), lambda _: show_info(f"Saved {path}"))

    def _save_table(self) -> None:
        found = self._shown
        if found and (path := self._ask("Save the table", "*.csv", f"{found.kind}.csv")):
            self._start(
                lambda: found.table.to_csv(path, index=False), lambda _: show_info(f"Saved {path}")
            )

    def _ask(self, title: str, pattern: str, new_name: str | None = None) -> Path | None:
        mode = FileDialogMode.OPTIONAL_FILE if new_name else FileDialogMode.EXISTING_FILE
        path = widgets.show_file_dialog(mode, title, new_name, pattern, self.native)
        return Path(path) if path else None

    def _find(self, job: Callable[..., jobs.Found], planes: Planes, *options: Any) -> None:
        planes.is_stopped = self._is_stopped
        self._start(lambda: job(planes, *options), self._show)

    def _start(self, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        handlers = {
            "returned": lambda result: None if self._is_stopped() else then(result),
            "errored": lambda error: None if self._is_stopped() else self._fail(error),
            "finished": self._finish,
        }
        self._worker = create_worker(work, _connect=handlers, _start_thread=False)
        self._enable()
        self._worker.start()

    def _finish(self) -> None:
        self._worker = None
        if isalive(self.native):
            self._enable()

    def _stop(self) -> None:
        self._worker.quit()

    def _is_stopped(self) -> bool:
        """A job can outlive the window."""
        return self._worker.abort_requested or not isalive(self.native)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, huecut.HuecutError | OSError | MemoryError):
            hint = ". Here, tick “Contrast limits are black and white”" * (
                "value_range" in str(error)
            )
            show_error(f"huecut: {error}{hint}")
        else:
            notification_manager.receive_error(type(error), error, error.__traceback__)

    def _show(self, found: jobs.Found) -> None:
        layer = self._layer_for(found)
        for name, value in {"features": found.features, **found.planes.placement}.items():
            setattr(layer, name, value)
        layer.editable = False  # Paint would change no table, and be lost on the next run.
        for other in filter(_is_result, self._viewer.layers):
            other.visible = other == layer
        self._shown = found
        self.report.native.setHtml(_report(found, layer))
        if found.model:
            self.model, self._classes = found.model, found
            self.of_class.reset_choices()

    def _layer_for(self, found: jobs.Found) -> Labels:
        """A layer with the labels. The last of their kind is reused, and so keeps its look."""
        layers, name = self._viewer.layers, f"{found.planes.name} {found.kind}"
        for layer in filter(_is_result, layers):
            if (layer.name, layer.ndim) == (name, found.labels.ndim):
                layer.data = found.labels
                return layer
        active, look = layers.selection.active, {"opacity": 0.5, **found.planes.placement}
        layer = self._viewer.add_labels(
            found.labels, name=name, metadata={"huecut": found.kind}, **look
        )
        if active is not None and active == self.strokes.value:  # So that painting can go on.
            layers.move(len(layers) - 1, layers.index(active))
            layers.selection.active = active
        return layer


def _report(found: jobs.Found, layer: Labels) -> str:
    lines = [f"{len(found.features):,} {found.kind} in {escape(found.planes.name)}"]
    if found.model:
        for label, name, _, share in found.features.itertuples(index=False):
            color = bytes(np.rint(layer.get_color(label)[:3] * 255).astype(np.uint8)).hex()
            lines.append(f'<font color="#{color}">■</font> {escape(name)}: {share:.1%}')
    return f"<p>{'<br>'.join([*lines, *map(escape, found.notes)])}</p>"


def _is_result(layer: Layer) -> bool:
    """A duplicate keeps the metadata, but is the user's to paint on."""
    return "huecut" in layer.metadata and layer.name.endswith(layer.metadata["huecut"])


def _row(*controls: widgets.Widget) -> widgets.Container:
    row = widgets.Container(widgets=controls, layout="horizontal")
    row.margins = 0, 0, 0, 0
    return row
