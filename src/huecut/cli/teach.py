"""The `teach` command."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from huecut.cli import options as flag

if TYPE_CHECKING:
    from huecut.models.taught.checking import ClassCheck

_WEAK = 0.8  # a held-out recall or precision below this is worth a word


@flag.with_groups
def teach(
    paths: flag.Paths,
    out: Annotated[
        Path, Option("--out", "--output", "-o", metavar="FILE", help="The model to write, as JSON.")
    ],
    strokes: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Label images or transparent layers, named like some of the images.",
        ),
    ] = None,
    truth: Annotated[
        Path | None, Option(metavar="DIR", help="A whole mask for each image, named like it.")
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Learn this model's classes. Strokes correct it.")
    ] = None,
    names: Annotated[
        list[str] | None,
        Option(metavar="LIST", help="The classes' names, in rising order of their marks."),
    ] = None,
    light: Annotated[
        str, Option(metavar="varying|steady", help="steady, where brightness is the signal.")
    ] = "varying",
    *,
    cleaning: flag.Cleaning,
    reading: flag.Reading,
    masks: flag.Masks = None,
    overwrite: flag.Overwrite = False,
    json: flag.Json = False,
) -> None:
    """Learn the classes that you mean from strokes, masks or a colour model, for any light."""
    from huecut.api.teach import teach
    from huecut.batch.run import check_model_path
    from huecut.cli.terminal import print_json, say
    from huecut.io.read.inputs import Input
    from huecut.io.read.pairing import pair_up
    from huecut.models.taught.checking import cross_validate

    pairs = pair_up(paths, strokes or truth, truth is None, masks)
    files = [str(file) for each in pairs for file in each if file]
    check_model_path(out, [Input(file, file) for file in files], overwrite)
    images, marks, each_mask = zip(*pairs, strict=True)
    taught = teach(
        images,
        strokes=strokes and marks,
        truth=truth and marks,
        model=model,
        names=flag.listed(names) or None,
        masks=each_mask,
        light=light,
        **cleaning,
        **reading,
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    taught.save(out)
    checks = cross_validate(taught)
    if json:
        print_json("labels", map(asdict, checks), options=taught.settings.as_options())
    else:
        _print_checks(checks)
    for check in checks:
        if advice := _advice(check, has_model=model is not None):
            say(f"{check.name}: {advice}.")
    say(f"Wrote {out}. huecut apply labels images with it.")


def _print_checks(checks: list[ClassCheck]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from huecut.io.write.text import printable

    table = Table(box=None, pad_edge=False)
    for title in "label", "name", "mark", "pixels", "images", "recall", "precision", "IoU":
        table.add_column(title, justify="left" if title == "name" else "right", overflow="fold")
    for check in checks:
        scores = check.recall, check.precision, check.iou
        table.add_row(
            *(str(check.label), Text(printable(check.name)), ", ".join(check.marks)),
            *(f"{check.pixels:,}", f"{check.images:,}"),
            *("-" if score is None else f"{score:.2f}" for score in scores),
        )
    console = Console(highlight=False)
    console.print("On held-out examples, which the model had not learnt from", style="bold")
    console.print(table)


def _advice(check: ClassCheck, has_model: bool) -> str | None:
    if check.recall is None or check.precision is None:
        return "too little is marked to hold any out; mark more"
    if min(check.recall, check.precision) < _WEAK and has_model:
        return "it is confused with others; merge them, or use --light steady if brightness decides"
    if check.recall < _WEAK:
        return f"{1 - check.recall:.0%} of it was missed; mark more of it, in more images"
    if check.precision < _WEAK:
        return "other classes were taken for it; mark more of what looks like it and is not"
    if check.images == 1:
        return "it is marked in one image only, so its scores say little about other images"
    return None
