"""The `evaluate` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from huecut.cli import options as flag

if TYPE_CHECKING:
    from huecut.api.evaluate import Evaluation


@flag.with_groups
def evaluate(
    images: Annotated[
        list[Path] | None, Argument(help="The images to label: folders and files.", readable=False)
    ] = None,
    truth: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="BSDS500 .mat files or mask images, named like the images. "
            "Otherwise the groundTruth/ or masks/ beside images/.",
        ),
    ] = None,
    labels: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Score these label images instead. Repeat for more levels."),
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="segment, or a method of `cluster`, such as auto.")
    ] = "segment",
    model: Annotated[
        Path | None, Option(metavar="FILE", help="Score this fitted or taught model instead.")
    ] = None,
    *,
    cut: flag.Cutting,
    fitting: flag.Fitting,
    cleaning: flag.Cleaning,
    levels: Annotated[
        list[str] | None,
        Option(metavar="LIST", help="Numbers of regions or classes to try for the best: 2,4,8."),
    ] = None,
    json: flag.Json = False,
) -> None:
    """Score regions, classes, a model or any tool's label images against ground truth."""
    from huecut.api.evaluate import evaluate

    options = {"method": method, "model": model, **cut, **fitting, **cleaning}
    counts: list[Any] = [int(text) if text.isdecimal() else text for text in flag.listed(levels)]
    found = evaluate(images or None, truth=truth, labels=labels, levels=counts or None, **options)
    (_print_json if json else _print_table)(found)


def _print_json(found: Evaluation) -> None:
    from huecut.cli.terminal import print_json

    print_json(
        "images",
        ({"file": name, **scores._asdict()} for name, scores in found.images.items()),
        scores=found.scores._asdict(),
        best_over_set=found.best_over_set._asdict(),
        best_per_image=found.best_per_image._asdict(),
        best_levels=found.best_levels,
        unscored=found.unscored,
    )


def _print_table(found: Evaluation) -> None:
    from huecut.cli.terminal import counted, say
    from huecut.io.write.text import printable

    if found.unscored:
        say(f"{counted(found.unscored, 'file')} of ground truth had no image, and went unscored.")
    scores = found.scores
    rows = {
        "as asked": scores[:3],
        "best level over the set": found.best_over_set,
        "best level for each image": found.best_per_image,
    }
    print(f"{counted(len(found.images), 'image'):<26}{'covering':>10}{'PRI':>10}{'VI':>10}")
    for title, values in rows.items():
        print(f"{title:<26}" + "".join(f"{value:10.6f}" for value in values))
    if set(found.best_levels.values()) != {"as asked"}:
        bests = ", ".join(f"{kind} at {level}" for kind, level in found.best_levels.items())
        print(printable(f"best over the set: {bests}"))
    print(
        f"mean IoU {scores.mean_iou:.4f} with {scores.labels:.1f} labels an image; "
        f"{scores.matched_iou:.4f} matched one to one"
    )
