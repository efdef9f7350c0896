"""The commands that label images: cluster, segment, apply and demo."""

import errno
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from huecut.cli import options as flag
from huecut.errors import HuecutError


@flag.with_groups
def cluster(
    paths: flag.Paths,
    out: flag.Out,
    *,
    method: flag.Method = "auto",
    shared: Annotated[
        bool, typer.Option("--shared", help="One set of classes for all the images.")
    ] = False,
    fitting: flag.Fitting,
    cleaning: flag.Cleaning,
    counting: flag.Counting,
    reading: flag.Reading,
    running: flag.Running,
) -> None:
    """Split images into colour classes."""
    options = fitting | cleaning | counting | reading | running
    _label(paths, out, method=method, shared=shared, **options)


@flag.with_groups
def segment(
    paths: flag.Paths,
    out: flag.Out,
    cut: flag.Cutting,
    reading: flag.Reading,
    running: flag.Running,
) -> None:
    """Split images into connected regions: their objects."""
    _label(paths, out, regions=True, **cut, **reading, **running)


@flag.with_groups
def apply(
    model: flag.ModelFile,
    paths: flag.Paths,
    out: flag.Out,
    cleaning: flag.Cleaning,
    counting: flag.Counting,
    reading: flag.Reading,
    running: flag.Running,
) -> None:
    """Label images with a model's classes, and measure them.

    The model holds the options that it was fitted with; flags take their place.
    """
    _label(paths, out, model=model, **cleaning, **counting, **reading, **running)


def demo(out: flag.Out = Path("huecut-demo")) -> None:
    """Show classes and regions on a sample photo."""
    from importlib.metadata import files

    from huecut.batch.folder import is_run_of
    from huecut.cli.terminal import say

    # Its folder differs between releases.
    found = (file.locate() for file in files("scikit-image") or () if file.name == "coffee.png")
    photo = Path(str(next(found, "")))
    if not photo.is_file():
        raise HuecutError("the demo's photo comes with scikit-image, and is not installed")

    def show(name: str, meaning: str, picture: str) -> None:
        say(f"{name.title()}: {meaning}")
        again = is_run_of(out / name, photo)  # The demo replaces only its own results.
        _label([photo], out / name, regions=name == "regions", overwrite=again)
        say(f"Look at {out / name / photo.name}.{picture}")

    # On a first run, another core compiles the second half meanwhile.
    rehearsal = [sys.executable, "-Pc", "import huecut, sys; huecut.segment(sys.argv[1])", photo]
    with subprocess.Popen(rehearsal, stderr=subprocess.DEVNULL):  # type: ignore[arg-type]
        show("classes", "which pixels share a colour (huecut cluster)", "colors.png")
    show("regions", "the things in the picture (huecut segment)", "borders.jpg")


def _label(paths: list[Path], out: Path, json: bool = False, **options: Any) -> None:
    from huecut.batch.run import run_batch
    from huecut.batch.study import totals
    from huecut.cli.terminal import Display, counted, print_json, print_table, say

    try:
        with Display(quiet=json) as display:
            run = run_batch(paths, out, watcher=display, **options)
    except KeyboardInterrupt:
        say("Stopped. The same command with --resume goes on from here.")
        raise typer.Exit(130) from None
    except OSError as error:
        advice = "; make room, then add --resume" * (error.errno in (errno.ENOSPC, errno.EDQUOT))
        raise HuecutError(f"cannot write to {out}: {error.strerror or error}{advice}") from error
    done = run.n_images - display.failures
    if json:
        print_json("images", run.records(), failed=display.failures)
    elif run.model and done > 1:
        print_table(f"All {counted(done, 'image')}", totals(run.model, run.records()))
    if done > 1 and not run.model and not options.get("regions"):
        say("These classes are per image: a label differs between images. --shared finds one set.")
    if done or run.n_images > 1:
        failed = f"; {display.failures:,} failed" if display.failures else ""
        say(f"Wrote {counted(done, 'image')} to {out}{failed}.")
    if display.failures:
        raise typer.Exit(1)
