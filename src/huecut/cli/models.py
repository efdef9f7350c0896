"""The commands that make and change a model: fit and edit."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from huecut.cli import options as flag
from huecut.errors import HuecutError

if TYPE_CHECKING:
    from huecut.api.model import Model

_OUT = ("--out", "--output", "-o")


@flag.with_groups
def fit(
    out: Annotated[Path, typer.Option(*_OUT, metavar="FILE", help="The model to write, as JSON.")],
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Image files, and folders to search.", readable=False),
    ] = None,
    *,
    method: flag.Method = "auto",
    fitting: flag.Fitting,
    color: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=COLOR", help="Your own classes, one a flag: 'leaf=#3a7d2c'."),
    ] = None,
    cleaning: flag.Cleaning,
    reading: flag.Reading,
    masks: flag.Masks = None,
    overwrite: flag.Overwrite = False,
    jobs: flag.Jobs = None,
    scheduler: flag.Scheduler = None,
    json: flag.Json = False,
) -> None:
    """Find one set of classes for many images, and save it as a model."""
    from huecut.api.model import Model
    from huecut.batch.run import fit_files
    from huecut.batch.workers import open_workers
    from huecut.cli.terminal import Display, counted, say
    from huecut.io.read.inputs import find_inputs, with_pages
    from huecut.io.read.options import without_all_pages
    from huecut.models.settings import Settings

    options, all_pages = without_all_pages({"method": method, **fitting, **cleaning, **reading})
    given = flag.pairs("--color", color, "NAME=COLOR")
    if not paths and not given:
        raise HuecutError("fit needs images, or your own classes as --color NAME=COLOR")
    colors = {name: flag.color(text) for name, text in given.items()}
    start = Model.from_colors(colors, **options) if colors else Settings.from_options(**options)
    inputs = find_inputs(paths, masks, say) if paths else []
    if all_pages:
        inputs = with_pages(inputs, (start.settings if isinstance(start, Model) else start).reading)
    with open_workers(jobs, scheduler) as workers, Display(quiet=True) as display:
        model = fit_files(inputs, start, out, workers=workers, watcher=display, overwrite=overwrite)
    if model:
        _show(model, out, json)
        source = counted(len(inputs) - display.failures, "image") if inputs else "your colours"
        failed = f"; {display.failures:,} failed" if display.failures else ""
        say(f"Wrote {out} from {source}{failed}. huecut edit names its classes.")
    if display.failures:
        raise typer.Exit(1)


@flag.with_groups
def edit(
    model: flag.ModelFile,
    cleaning: flag.Cleaning,
    name: Annotated[
        list[str] | None, typer.Option(metavar="CLASS=NAME", help="Name a class: 1=leaf.")
    ] = None,
    merge: Annotated[
        list[str] | None,
        typer.Option(metavar="LIST[=NAME]", help="Make one class of several: 2,3 or 2,3=soil."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="LIST", help="Leave classes out, so that shares are of the rest."),
    ] = None,
    split: Annotated[
        list[str] | None,
        typer.Option(metavar="CLASS[=N]", help="Cut a class in two by colour, or in N: leaf=3."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(*_OUT, metavar="FILE", help="Write here, not over the model.")
    ] = None,
    overwrite: flag.Overwrite = False,
    json: flag.Json = False,
) -> None:
    """Show a model's classes, or name, merge, exclude and split them.

    A class is its label or its name. Labels mean what they did before the command; afterwards
    the classes are numbered afresh, by falling area.
    """
    from huecut.api.editing import edit_model
    from huecut.api.model import load_model
    from huecut.batch.run import check_model_path

    loaded = load_model(model)

    def classes(text: str) -> list[str]:
        return [text] if text in loaded.names else flag.listed([text])

    def cuts(text: str) -> tuple[str, int]:
        which, _, pieces = map(str.strip, text.partition("="))
        if pieces and not pieces.isdecimal():
            raise HuecutError(f"--split takes CLASS or CLASS=N, not {text!r}")
        return which, int(pieces or 2)

    merges = [map(str.strip, text.partition("=")) for text in merge or ()]
    edited = edit_model(
        loaded.with_options(**cleaning),
        names=flag.pairs("--name", name, "CLASS=NAME"),
        merges=[(classes(members), merged or None) for members, _, merged in merges],
        exclusions=[which for text in exclude or () for which in classes(text)],
        splits=[cuts(text) for text in split or ()],
    )
    if out:
        check_model_path(out, [], overwrite or (out.exists() and out.samefile(model)))
        out.parent.mkdir(parents=True, exist_ok=True)
    if out or name or merge or exclude or split or cleaning:
        edited.save(out or model)
    _show(edited, out or model, json)


def _show(model: Model, path: Path, json: bool) -> None:
    from huecut.cli.terminal import print_json, print_table
    from huecut.io.write.tables import rows

    table = rows(model.summary)
    if json:
        print_json("labels", table, options=model.settings.as_options())
    else:
        print_table(str(path), table)
