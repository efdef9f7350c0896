"""The `huecut` command. Its modules import NumPy only inside commands, so that --help is quick."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from huecut import __version__
from huecut.cli import cutout, evaluate, images, models, rate, teach, view
from huecut.errors import HuecutError
from huecut.io.write.text import printable

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(images.cluster)
app.command()(images.segment)
app.command()(cutout.cutout)
app.command()(models.fit)
app.command()(teach.teach)
app.command()(models.edit)
app.command()(images.apply)
app.command()(evaluate.evaluate)
app.command()(view.view)
app.add_typer(rate.app, name="rate")
app.command()(images.demo)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"huecut {__version__}")
        raise typer.Exit


@app.callback()
def _huecut(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Split colour images into colour classes and into objects."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 if all went well, 1 on bad input, 2 on bad usage, 130 on Ctrl-C."""
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # The reader reports damage itself.
    # We use no BLAS threads, and a process that has none can fork its workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("LOKY_MAX_MEMORY_LEAK_SIZE", "1e15")  # A large image is no leak.
    atexit.register(gc.freeze)  # Collecting Numba's objects at exit is a third of a short run.
    gc.set_threshold(200_000)  # Nor walk through them again and again as they are imported.
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every console can show every name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="huecut")
    except (HuecutError, OSError) as error:
        named = (
            isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
        )
        print(f"huecut: {printable(named or str(error))}", file=sys.stderr)
        sys.exit(1)
