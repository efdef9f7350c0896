"""The batches behind the commands: label files into a folder, or fit a model on them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from huecut.api.batch import study
from huecut.api.batch.folder import MODEL, PERCENT, SUMMARY, OutputFolder, Record
from huecut.api.batch.inputs import Input, refuse_to_replace
from huecut.api.batch.staging import staging_in
from huecut.api.batch.tasks import Labeller, Outputs, Regions
from huecut.api.batch.watcher import Watcher
from huecut.api.batch.workers import Failure, Workers, failure
from huecut.api.model import Model, learn, load_model
from huecut.api.settings import Settings
from huecut.errors import HuecutError


class Finished(NamedTuple):
    model: Model | None  # whose classes all images share
    records: Callable[[], Iterator[Record]]  # of every image, an earlier run's too


def label_files(
    inputs: list[Input],
    rule: Settings | Model | Regions,
    out: Path,
    *,
    workers: Workers,
    watcher: Watcher,
    outputs: Outputs,
    shared: bool = False,
    resume: bool = False,
    overwrite: bool = False,
    protected: Iterable[Path] = (),
) -> Finished:
    """Label every input into the folder `out`. Bad files are reported, and the rest go on.

    `shared` first fits one model with `rule`'s settings. `protected` are further inputs.
    """
    tables = [MODEL, PERCENT] if shared else [PERCENT] if isinstance(rule, Model) else []
    with staging_in(out) as staging:
        if isinstance(rule, Model):  # One of the user's own colours may have no range yet.
            settings = study.on_one_scale(rule.settings, inputs, workers, watcher)
            rule = replace(rule, settings=settings)
        folder = OutputFolder(out, staging, inputs, _plan(rule, outputs, shared))
        folder.check(tables, protected, resume=resume, overwrite=overwrite)
        fitted = None
        if shared and isinstance(rule, Settings):
            rule, fitted = _shared_model(folder, rule, workers, watcher)
        if folder.begun:
            folder.begin(fitted)
        remaining = folder.unfinished()
        watcher.start("Labelling", len(inputs), len(inputs) - len(remaining))
        with closing(workers.map(Labeller(rule, outputs, staging), remaining)) as outcomes:
            for item, outcome in outcomes:
                if not isinstance(outcome, Failure):
                    if not folder.begun:
                        folder.begin(fitted)
                    try:
                        folder.place(item, outcome.suffixes)
                    except OSError as error:
                        outcome = failure(item, error)
                if isinstance(outcome, Failure):
                    record = {"file": item.name, "error": outcome.message}
                else:
                    record = outcome.record
                folder.add(record)
                watcher.report(record)
        model = rule if isinstance(rule, Model) else None
        if folder.begun:
            study.write_summary(out / SUMMARY, folder.records(), outputs.pixel_size, bool(model))
            if model:
                study.write_percent(out / PERCENT, folder.records(), model.names)
            folder.finish()
    return Finished(model, folder.records)


def _plan(rule: Settings | Model | Regions, outputs: Outputs, shared: bool) -> dict[str, Any]:
    if isinstance(rule, Regions):
        cut = {"n_regions": rule.n_regions, "detail": rule.detail}
        return {"command": "segment", "options": cut | asdict(rule.reading) | asdict(outputs)}
    if isinstance(rule, Settings):
        options = rule.as_options() | asdict(outputs) | {"shared": shared}
        return {"command": "cluster", "options": options}
    options = rule.settings.as_options() | asdict(outputs)
    return {"command": "apply", "options": options, "model_sha256": _digest(rule.to_json())}


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


class _ProgressOnly(Watcher):
    """For the first of two passes: the second meets the same bad files and notes."""

    def __init__(self, watcher: Watcher) -> None:
        self.watcher = watcher

    def start(self, activity: str, total: int, done: int = 0) -> None:
        self.watcher.start(activity, total, done)

    def report(self, record: Record) -> None:
        self.watcher.report({"file": record["file"]})


def _shared_model(
    folder: OutputFolder, settings: Settings, workers: Workers, watcher: Watcher
) -> tuple[Model | Settings, str | None]:
    """The study's model and its JSON. If no image can be read, `settings`: labelling says why."""
    saved = folder.path / MODEL
    if folder.earlier and saved.exists() and len(folder.unfinished()) < len(folder.inputs):
        model = load_model(saved)
    else:
        settings = study.on_one_scale(settings, folder.inputs, workers, watcher)
        census = study.pooled_census(folder.inputs, settings, workers, _ProgressOnly(watcher))
        if not census:
            return settings, None
        model = learn(census, settings)
    text = model.to_json()
    folder.plan["model_sha256"] = _digest(text)
    if folder.earlier and folder.earlier.get("model_sha256") != _digest(text):
        raise folder.cannot_resume("the model has changed")
    return model, text


def fit_files(
    inputs: list[Input],
    start: Settings | Model,
    path: Path,
    *,
    workers: Workers,
    watcher: Watcher,
    overwrite: bool = False,
) -> Model | None:
    """Fit a model on the inputs that can be read, and save it; None if none can.

    `start` may be a model of the user's own colours, which then needs no inputs.
    """
    check_model_path(path, inputs, overwrite)
    settings = start.settings if isinstance(start, Model) else start
    if isinstance(start, Model) and not inputs:
        model = start
    else:
        settings = study.on_one_scale(settings, inputs, workers, watcher)
        census = study.pooled_census(inputs, settings, workers, watcher)
        if not census:
            return None
        if isinstance(start, Model):
            model = study.acquainted(replace(start, settings=settings), census)
        else:
            model = learn(census, settings)
    path.parent.mkdir(parents=True, exist_ok=True)
    model.save(path)
    return model


def check_model_path(path: Path, inputs: list[Input], overwrite: bool) -> None:
    if path.is_dir():
        raise HuecutError(f"{path} is a folder; give the model's file, such as {path / MODEL}")
    refuse_to_replace(inputs, (), [path])
    if path.exists() and not overwrite:
        raise HuecutError(f"{path} is there already: give another name, or --overwrite")
