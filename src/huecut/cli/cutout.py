"""The command that cuts a thing, regions or classes out of an image."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from huecut.cli import options as flag
from huecut.errors import HuecutError


@flag.with_groups
def cutout(
    image: Annotated[Path, Argument(help="The image to cut from.", readable=False)],
    out: Annotated[Path, Option("--out", "--output", "-o", metavar="FILE", help="A PNG to write.")],
    *,
    inside: Annotated[
        list[str] | None, Option(metavar="X,Y", help="A click on the thing, from the top left.")
    ] = None,
    outside: Annotated[
        list[str] | None, Option(metavar="X,Y", help="A click on what should stay out.")
    ] = None,
    region: Annotated[
        list[str] | None, Option(metavar="N", help="Regions, as huecut segment numbers them: 2,5.")
    ] = None,
    cut: flag.Cutting,
    classes: Annotated[
        list[str] | None,
        Option("--class", metavar="NAME", help="Classes, by label or name, of --model or cluster."),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="The model that --class refers to.")
    ] = None,
    n_classes: Annotated[
        int | None, Option("--n-classes", "-k", metavar="K", help="As for huecut cluster.")
    ] = None,
    cleaning: flag.Cleaning,
    reading: flag.Reading,
    overwrite: flag.Overwrite = False,
) -> None:
    """Cut a thing, regions or classes out of an image, as a transparent PNG."""
    if sum(map(bool, (inside, region, classes))) != 1:
        raise HuecutError("say what to cut out with one of --inside, --region and --class")
    fitting: flag.Keywords = {} if n_classes is None else {"n_classes": n_classes}
    for given, needed, message in (
        (outside, inside, "--outside goes with --inside"),
        (cut, region, "--n-regions and --detail go with --region"),
        (model or fitting or cleaning, classes, "--model, -k and cleaning go with --class"),
        (fitting, not model, "a model has its own classes, so --n-classes does not apply"),
    ):
        if given and not needed:
            raise HuecutError(message)
    clicks = _points("--inside", inside), _points("--outside", outside)

    import huecut
    from huecut.cli.terminal import say
    from huecut.io.read.images import read_image
    from huecut.io.read.options import ReadOptions
    from huecut.io.write.cutout import check_target, cutout_pixels, write_rgba
    from huecut.pipeline.reduction import read_reduced

    check_target(out, image)
    if out.exists() and not overwrite:
        raise HuecutError(f"{out} exists; add --overwrite to replace it")
    if classes:
        if model:
            result = huecut.load_model(model).apply(image, **cleaning, **reading)
        else:
            result = huecut.cluster(image, **fitting, **cleaning, **reading)
        rgba = cutout_pixels(image, result, _labels(classes, result.names))
        notes = result.provenance.notes
    else:
        # Regions are numbered as `segment` numbers them, and it reads a very large raster reduced.
        raster = (read_reduced if region else read_image)(image, ReadOptions(**reading))
        regions, notes = huecut.segment(raster, **cut), raster.provenance.notes
        if region:
            rgba = cutout_pixels(raster, regions, _labels(region, regions.names))
        else:
            rgba = cutout_pixels(raster, regions.select(*clicks))
    write_rgba(rgba, out)
    for note in notes:
        say(f"{image}: {note}")
    say(f"Wrote {out}: {rgba[..., 3].mean() / 255:.1%} of the image.")


def _points(name: str, texts: list[str] | None) -> list[tuple[float, float]]:
    points = []
    for text in texts or ():
        try:
            x, y = map(float, text.split(","))
        except ValueError:
            raise HuecutError(f"{name} takes X,Y in pixels, not {text!r}") from None
        points.append((x, y))
    return points


def _labels(texts: list[str], names: tuple[str, ...]) -> list[Any]:
    """Labels and names, repeated or with commas. A name may itself hold a comma or be a number."""
    parts = [part for text in texts for part in ([text] if text in names else flag.listed([text]))]
    return [int(part) if part.isdecimal() and part not in names else part for part in parts]
