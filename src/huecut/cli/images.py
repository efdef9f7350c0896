"""The commands that label images: cluster, segment, apply and demo."""

import errno
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from huecut.cli import options as flag
from huecut.errors import HuecutError


def cluster(
    paths: flag.Paths,
    out: flag.Out,
    method: flag.Method = "auto",
    space: flag.Space = None,
    n_classes: flag.NClasses = None,
    min_size: flag.MinSize = 0,
    smooth: flag.Smooth = 0,
    param: flag.Param = None,
    shared: Annotated[
        bool, typer.Option("--shared", help="One set of classes for all the images.")
    ] = False,
    masks: flag.Masks = None,
    ignore: flag.Ignore = None,
    tolerance: flag.Tolerance = 0,
    value_range: flag.ValueRange = None,
    bands: flag.Bands = None,
    orientation: flag.Orientation = "upright",
    page: flag.Page = None,
    max_pixels: flag.MaxPixels = None,
    export: flag.Export = None,
    simplify: flag.Simplify = 0,
    pixel_size: flag.PixelSize = None,
    resume: flag.Resume = False,
    overwrite: flag.Overwrite = False,
    jobs: flag.Jobs = None,
    scheduler: flag.Scheduler = None,
    json: flag.Json = False,
) -> None:
    """Split images into colour classes."""
    from huecut.api.settings import Settings

    reading = flag.reading_options(
        value_range, bands, ignore, tolerance, orientation, page, max_pixels
    )
    options = flag.class_options(method, space, n_classes, min_size, smooth, param, reading)
    rule, outputs = Settings.from_options(**options), _outputs(export, pixel_size, simplify)
    running = {"outputs": outputs, "resume": resume, "overwrite": overwrite}
    _label(paths, masks, rule, out, jobs, scheduler, json, shared=shared, **running)


def segment(
    paths: flag.Paths,
    out: flag.Out,
    n_regions: Annotated[
        int | None,
        typer.Option("--n-regions", "-n", metavar="N", help="Exactly this many regions."),
    ] = None,
    detail: Annotated[float, typer.Option(metavar="0..1", help="Higher gives more regions.")] = 0.5,
    masks: flag.Masks = None,
    ignore: flag.Ignore = None,
    tolerance: flag.Tolerance = 0,
    value_range: flag.ValueRange = None,
    bands: flag.Bands = None,
    orientation: flag.Orientation = "upright",
    page: flag.Page = None,
    max_pixels: flag.MaxPixels = None,
    export: flag.Export = None,
    simplify: flag.Simplify = 0,
    pixel_size: flag.PixelSize = None,
    resume: flag.Resume = False,
    overwrite: flag.Overwrite = False,
    jobs: flag.Jobs = None,
    scheduler: flag.Scheduler = None,
    json: flag.Json = False,
) -> None:
    """Split images into connected regions: their objects."""
    from huecut.api.batch.tasks import Regions
    from huecut.io.options import ReadOptions

    reading = flag.reading_options(
        value_range, bands, ignore, tolerance, orientation, page, max_pixels
    )
    rule = Regions(n_regions, detail, ReadOptions(**reading))
    outputs = _outputs(export, pixel_size, simplify)
    running = {"outputs": outputs, "resume": resume, "overwrite": overwrite}
    _label(paths, masks, rule, out, jobs, scheduler, json, **running)


def apply(
    model: Annotated[Path, typer.Argument(help="A model that huecut fit wrote.", readable=False)],
    paths: flag.Paths,
    out: flag.Out,
    masks: flag.Masks = None,
    orientation: Annotated[
        str | None, typer.Option(metavar="upright|stored", help="In place of the model's.")
    ] = None,
    page: flag.Page = None,
    max_pixels: flag.MaxPixels = None,
    export: flag.Export = None,
    simplify: flag.Simplify = 0,
    pixel_size: flag.PixelSize = None,
    resume: flag.Resume = False,
    overwrite: flag.Overwrite = False,
    jobs: flag.Jobs = None,
    scheduler: flag.Scheduler = None,
    json: flag.Json = False,
) -> None:
    """Label images with a model's classes, and measure them.

    The model holds the options that it was fitted with, and reads every image in the same way.
    """
    from huecut.api.model import load_model

    rule = load_model(model)
    given: dict[str, Any] = {"orientation": orientation, "page": page, "max_pixels": max_pixels}
    changed = {name: value for name, value in given.items() if value is not None}
    settings = replace(rule.settings, reading=replace(rule.settings.reading, **changed))
    rule, outputs = replace(rule, settings=settings), _outputs(export, pixel_size, simplify)
    running = {"outputs": outputs, "resume": resume, "overwrite": overwrite}
    _label(paths, masks, rule, out, jobs, scheduler, json, protected=[model], **running)


def demo(out: flag.Out = Path("huecut-demo")) -> None:
    """Show classes and regions on a sample photo."""
    from huecut.api.batch.folder import is_run_of
    from huecut.api.batch.tasks import Outputs, Regions
    from huecut.api.settings import Settings
    from huecut.cli.terminal import say

    package = find_spec("skimage")
    photo = Path(str(package and package.origin)).parent / "data" / "coffee.png"
    if not photo.is_file():
        raise HuecutError("the demo's photo comes with scikit-image, and is not installed")
    for name, rule, meaning, picture in (
        ("classes", Settings(), "which pixels share a colour (huecut cluster)", "colors.png"),
        ("regions", Regions(), "the things in the picture (huecut segment)", "borders.jpg"),
    ):
        say(f"{name.title()}: {meaning}")
        again = is_run_of(out / name, photo)  # The demo replaces only its own results.
        _label(
            [photo], None, rule, out / name, None, None, False, outputs=Outputs(), overwrite=again
        )
        say(f"Look at {out / name / photo.name}.{picture}")


def _outputs(export: list[str] | None, pixel_size: float | None, simplify: float) -> Any:
    from huecut.api.batch.tasks import Outputs

    return Outputs(tuple(flag.listed(export)), pixel_size, simplify)


def _label(
    paths: list[Path],
    masks: Path | None,
    rule: Any,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    json: bool,
    **running: Any,
) -> None:
    from huecut.api.batch.inputs import find_inputs
    from huecut.api.batch.run import label_files
    from huecut.api.batch.study import totals
    from huecut.api.batch.workers import open_workers
    from huecut.api.settings import Settings
    from huecut.cli.terminal import Display, counted, print_json, print_table, say

    inputs = find_inputs(paths, masks, say)
    try:
        with open_workers(jobs, scheduler) as workers, Display(quiet=json) as display:
            run = label_files(inputs, rule, out, workers=workers, watcher=display, **running)
    except KeyboardInterrupt:
        say("Stopped. The same command with --resume goes on from here.")
        raise typer.Exit(130) from None
    except OSError as error:
        advice = "; make room, then add --resume" * (error.errno in (errno.ENOSPC, errno.EDQUOT))
        raise HuecutError(f"cannot write to {out}: {error.strerror or error}{advice}") from error
    done = len(inputs) - display.failures
    if json:
        print_json("images", run.records(), failed=display.failures)
    elif run.model and done > 1:
        print_table(f"All {counted(done, 'image')}", totals(run.model, run.records()))
    if done > 1 and not run.model and isinstance(rule, Settings):
        say("These classes are per image: a label differs between images. --shared finds one set.")
    if done or len(inputs) > 1:
        failed = f"; {display.failures:,} failed" if display.failures else ""
        say(f"Wrote {counted(done, 'image')} to {out}{failed}.")
    if display.failures:
        raise typer.Exit(1)
