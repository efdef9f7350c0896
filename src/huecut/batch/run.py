"""Batches: label files into a folder, or fit a model on them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from huecut.api.model import Model, load_model
from huecut.batch import study
from huecut.batch.folder import (
    COUNTS,
    MODEL,
    OBJECTS,
    PERCENT,
    SUMMARY,
    OutputFolder,
    Record,
    record_of,
)
from huecut.batch.inputs import refuse_to_replace
from huecut.batch.jobs import Job, ModelClasses, OwnClasses, Regions
from huecut.batch.objects import Counting, write_counts, write_objects
from huecut.batch.staging import staging_in
from huecut.batch.tasks import Labeller, Outputs
from huecut.batch.watcher import Watcher
from huecut.batch.workers import Failure, Workers, failure, open_workers
from huecut.errors import HuecutError
from huecut.io.read.inputs import Input, find_inputs, with_pages
from huecut.io.read.options import without_all_pages
from huecut.measure.objects.options import ObjectOptions
from huecut.models.fitting import acquainted, fit_study
from huecut.models.legend import Class
from huecut.models.settings import Settings

type FilePath = str | PathLike[str]


class Batch(NamedTuple):
    """What `huecut.run_batch` returns.

    Attributes
    ----------
    model : Model or None
        The model whose classes all the images share, if they do.
    records : callable
        `records()` gives a dict for each line of results.jsonl, those of a resumed run too. Each
        has "file", and either "error" or the table's rows as "labels".
    n_images : int
        How many images there were, counting those that failed.
    """

    model: Model | None
    records: Callable[[], Iterator[Record]]
    n_images: int


def run_batch(
    paths: FilePath | Iterable[FilePath],
    out: FilePath,
    *,
    model: Model | FilePath | None = None,
    regions: bool = False,
    shared: bool = False,
    objects: Class | Iterable[Class] | None = None,
    split: bool = False,
    min_area: float | None = None,
    fill_holes: bool = True,
    masks: FilePath | None = None,
    export: Iterable[str] = (),
    pixel_size: float | None = None,
    simplify: float = 0,
    resume: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    watcher: Watcher | None = None,
    **options: Any,
) -> Batch:
    """Label files and folders on all cores, and write labels, pictures and tables to a folder.

    With `model` this is the command `huecut apply`, with `regions` it is `huecut segment`, and
    otherwise `huecut cluster`. A bad file gets a record with an "error", and the rest go on.

    Parameters
    ----------
    paths : path or iterable of paths
        Images, and folders to search to any depth.
    out : path
        The folder to write to. docs/commands.md lists its files.
    model : Model or path, optional
        Give every image this model's classes.
    regions : bool
        Find regions, not classes.
    shared : bool
        Fit one model on all the images first, and save it in `out`.
    objects : label or name, or an iterable of them, optional
        The class whose objects to count in each image.
    split, min_area, fill_holes
        With `objects`: as in `Result.objects`.
    masks : path, optional
        A folder of masks that are named like the images, or one mask for all.
    export : iterable of str
        Further formats to write for each image, such as "svg", "csv" or "masks".
    pixel_size : float, optional
        The side of one pixel, in any unit. Tables gain areas in that unit squared.
    simplify : float
        How far exported outlines may move, roughly and in pixels. At 0 they are exact.
    resume : bool
        Keep the images that an earlier run with the same options finished in `out`.
    overwrite : bool
        Replace an earlier run's results. With neither this nor `resume`, such a folder is refused.
    jobs : int, optional
        How many cores to use. By default, all.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers see `paths` and `out` at the same paths.
    watcher : Watcher, optional
        Is told of progress, notes and each image's record. Subclass `huecut.batch.watcher.Watcher`.
    **options
        Those of `cluster`, `segment` or `Model.apply`. With `page="all"`, each page of a file is an
        image.

    Returns
    -------
    Batch
        The model, if the images share one, and each image's record.

    Examples
    --------
    >>> from PIL import Image
    >>> flag = np.full((2, 4, 3), 255, np.uint8)
    >>> flag[:, 0] = 255, 0, 0
    >>> Image.fromarray(flag).save("flag.png")
    >>> [record] = huecut.run_batch("flag.png", "results").records()
    >>> record["file"], [row["share"] for row in record["labels"]]
    ('flag.png', [0.75, 0.25])
    """
    if (model is not None) + regions + shared > 1:
        raise HuecutError("choose one of model, regions and shared")
    are_own = model is None and not shared
    counting = Counting.of(objects, ObjectOptions(split, min_area, fill_holes), are_own)
    if counting and regions:
        raise HuecutError("objects are counted in classes, not in regions")
    protected, watcher = [], watcher or Watcher()
    if isinstance(model, str | PathLike):
        protected, model = [Path(model)], load_model(model)
    options, all_pages = without_all_pages(options)
    job: Job
    if model:
        job = ModelClasses(model.with_options(**options))
        if counting:
            counting.labels(model.summary)
    else:
        job = (
            Regions(**options) if regions else OwnClasses(Settings.from_options(**options), shared)
        )
    outputs = Outputs((export,) if isinstance(export, str) else tuple(export), pixel_size, simplify)
    inputs = find_inputs(
        [paths] if isinstance(paths, str | PathLike) else paths, masks, watcher.note
    )
    inputs = with_pages(inputs, job.reading) if all_pages else inputs
    tables = [MODEL, PERCENT] if shared else [PERCENT] if model else []
    tables += [OBJECTS, COUNTS] if counting else []
    with open_workers(jobs, scheduler) as workers, staging_in(out := Path(out)) as staging:
        if job.model and not job.reading.value_range:  # a model made from given colours
            settings = study.on_one_scale(job.model.settings, inputs, workers, watcher, False)
            job = ModelClasses(replace(job.model, settings=settings))
        plan = job.plan()
        plan["options"] |= asdict(outputs) | ({"page": "all"} if all_pages else {})
        plan["options"] |= counting.plan() if counting else {}
        folder = OutputFolder(out, staging, inputs, plan, watcher.note)
        folder.check(tables, protected, resume=resume, overwrite=overwrite)
        if shared:  # If no image can be read, labelling says why.
            job = _shared_job(folder, Settings.from_options(**options), workers, watcher) or job
            if counting and job.model:
                counting.labels(job.model.summary)
        _label_all(folder, Labeller(job, outputs, staging, counting), shared, workers, watcher)
    return Batch(job.model, folder.records, len(inputs))


def _label_all(
    folder: OutputFolder, labeller: Labeller, shared: bool, workers: Workers, watcher: Watcher
) -> None:
    model, inputs, out = labeller.job.model, folder.inputs, folder.path
    fitted = model.to_json() if model and shared else None
    if folder.begun:
        folder.begin(fitted)
    remaining = folder.unfinished()
    watcher.start("Labelling", len(inputs), len(inputs) - len(remaining))
    with closing(workers.map(labeller, remaining)) as outcomes:
        for item, outcome in outcomes:
            if not isinstance(outcome, Failure):
                if not folder.begun:
                    folder.begin(fitted)
                try:
                    folder.place(item, outcome.suffixes)
                except OSError as error:
                    outcome = failure(item, error)
            if isinstance(outcome, Failure):
                folder.discard(item)
                record = record_of(item) | {"error": outcome.message}
            else:
                record = outcome.record
            folder.add(record)
            watcher.report(record)
    if folder.begun:
        keys, pixel_size = list(record_of(inputs[0])), labeller.outputs.pixel_size
        if labeller.counting:
            write_objects(out / OBJECTS, folder.records, keys)
            write_counts(out / COUNTS, folder.records, keys)
        study.write_summary(out / SUMMARY, folder.records, pixel_size, bool(model), keys)
        if model:
            study.write_percent(out / PERCENT, folder.records(), model.names, keys)
        folder.finish()


class _ProgressOnly(Watcher):
    """For the first of two passes: the second meets the same bad files and notes."""

    def __init__(self, watcher: Watcher) -> None:
        self.watcher = watcher

    def start(self, activity: str, total: int, done: int = 0) -> None:
        self.watcher.start(activity, total, done)

    def report(self, record: Record) -> None:
        self.watcher.report({"file": record["file"]})


def _shared_job(
    folder: OutputFolder, settings: Settings, workers: Workers, watcher: Watcher
) -> Job | None:
    saved = folder.path / MODEL
    if folder.earlier and saved.exists() and len(folder.unfinished()) < len(folder.inputs):
        job = ModelClasses(load_model(saved))
    else:
        settings = study.on_one_scale(settings, folder.inputs, workers, watcher)
        histogram = study.pooled_histogram(folder.inputs, settings, workers, _ProgressOnly(watcher))
        if not histogram:
            return None
        job = ModelClasses(fit_study(Model, histogram, settings))
    folder.plan["model_sha256"] = digest = job.plan()["model_sha256"]
    if folder.earlier and folder.earlier.get("model_sha256") != digest:
        raise folder.cannot_resume("the model has changed")
    return job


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
        may_narrow = not isinstance(start, Model)  # Given colours lie on the whole range.
        settings = study.on_one_scale(settings, inputs, workers, watcher, may_narrow)
        histogram = study.pooled_histogram(inputs, settings, workers, watcher)
        if not histogram:
            return None
        if isinstance(start, Model):
            model = acquainted(replace(start, settings=settings), histogram)
        else:
            model = fit_study(Model, histogram, settings)
    path.parent.mkdir(parents=True, exist_ok=True)
    model.save(path)
    return model


def check_model_path(path: Path, inputs: list[Input], overwrite: bool) -> None:
    if path.is_dir():
        raise HuecutError(f"{path} is a folder; give the model's file, such as {path / MODEL}")
    refuse_to_replace(inputs, (), [path])
    if path.exists() and not overwrite:
        raise HuecutError(f"{path} is there already: give another name, or --overwrite")
