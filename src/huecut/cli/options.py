"""The flags that several commands share, and the API's keywords that they become."""

import json
from collections.abc import Callable
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any, cast, get_args

from typer import Argument, Option

from huecut.clustering.methods import METHODS, SPACES
from huecut.errors import HuecutError
from huecut.io.write import FORMATS

Paths = Annotated[list[Path], Argument(help="Image files, and folders to search.", readable=False)]
Out = Annotated[Path, Option("--out", "--output", "-o", metavar="DIR", help="The results' folder.")]

Method = Annotated[str, Option(metavar="NAME", help=f"{', '.join(METHODS)}.")]
Masks = Annotated[
    Path | None,
    Option(
        "--masks",
        "--mask",
        metavar="DIR",
        help="Masks named like the images, or one for all. Only pixels that are not black count.",
    ),
]
ModelFile = Annotated[Path, Argument(help="A model that huecut fit wrote.", readable=False)]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Cores to use; else all.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster that sees the same files.")
]
Json = Annotated[bool, Option("--json", help="Print the results as JSON.")]
type Keywords = dict[str, Any]


def with_groups[F: Callable[..., None]](command: F) -> F:
    """Give a command whole groups of flags.

    A parameter annotated `Annotated[Keywords, group]` stands for the flags that the function
    `group` takes, and receives the keywords that it returns, less those that are None.
    """
    flags: list[Any] = []
    groups = {}
    for name, parameter in signature(command).parameters.items():
        if get_args(parameter.annotation)[0] is Keywords:
            group = get_args(parameter.annotation)[1]
            groups[name] = group, signature(group).parameters
        flags += groups[name][1].values() if name in groups else [parameter]

    @wraps(command)
    def expanded(**values: Any) -> None:
        for name, (group, own) in groups.items():
            keywords = group(**{flag: values.pop(flag) for flag in own})
            values[name] = {key: value for key, value in keywords.items() if value is not None}
        command(**values)

    flags = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in flags]
    expanded.__signature__ = Signature(flags)  # type: ignore[attr-defined]
    expanded.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return cast(F, expanded)


def listed(texts: list[str] | None) -> list[str]:
    """A flag's values, whether it was repeated or given a list with commas."""
    return [part.strip() for text in texts or () for part in text.split(",")]


def pairs(flag: str, texts: list[str] | None, form: str) -> dict[str, str]:
    """The values of a repeated KEY=VALUE flag."""
    found: dict[str, str] = {}
    for text in texts or ():
        key, equals, value = map(str.strip, text.partition("="))
        if not (key and equals and value):
            raise HuecutError(f"{flag} takes {form}, not {text!r}")
        if key in found:
            raise HuecutError(f"{flag} gives {key!r} twice")
        found[key] = value
    return found


def typed_value(text: str) -> Any:
    """A number, true, false or null where the text spells one; otherwise the text."""
    try:
        return json.loads({"none": "null"}.get(text.lower(), text.lower()))
    except ValueError:
        try:
            return float(text)
        except ValueError:
            return text


def _values(text: str) -> tuple[Any, ...]:
    return tuple(map(typed_value, listed([text])))


def color(text: str) -> Any:
    """As typed, but 0,128,0 as three numbers."""
    return _values(text) if text[:1].isdigit() and "," in text else text


def _reading(
    ignore: Annotated[
        list[str] | None,
        Option(metavar="COLOR", help="Leave out a colour: white, '#00ff00', 0,0,0."),
    ] = None,
    tolerance: Annotated[
        float | None,
        Option(metavar="N", help="How far, in 0..255, a channel may be from an ignored colour."),
    ] = None,
    value_range: Annotated[
        str | None, Option(metavar="LOW,HIGH", help="The stored values of black and white: 0,4095.")
    ] = None,
    bands: Annotated[
        str | None, Option(metavar="LIST", help="Bands to use, counted from 1: 3,2,1, or all.")
    ] = None,
    channel_order: Annotated[
        str | None,
        Option(metavar="rgb|stored", help="Whether to heed the colours that a file gives bands."),
    ] = None,
    orientation: Annotated[
        str | None, Option(metavar="upright|stored", help="Whether to apply the EXIF rotation.")
    ] = None,
    page: Annotated[
        str | None,
        Option(metavar="N|all", help="The page of a file with several, from 1; or each in turn."),
    ] = None,
    max_pixels: Annotated[
        int | None, Option(metavar="N", help="The largest image to read whole.")
    ] = None,
) -> Keywords:
    if tolerance and not ignore:
        raise HuecutError("--tolerance applies to the colours of --ignore, and there are none")
    return locals() | {
        # Messages write a range as 0..4095, so that may be typed too.
        "value_range": None if value_range is None else _values(value_range.replace("..", ",")),
        "bands": bands if bands is None or bands == "all" else _values(bands),
        "page": page and typed_value(page),
        "ignore": ignore and [color(text) for text in ignore],
    }


def _fitting(
    space: Annotated[
        str | None, Option(metavar="NAME", help=f"{', '.join(SPACES)}. Each method has its own.")
    ] = None,
    n_classes: Annotated[
        int | None, Option("--n-classes", "-k", metavar="K", help="Exactly this many classes.")
    ] = None,
    param: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="The method's own option: bins=12.")
    ] = None,
) -> Keywords:
    options: Keywords = {"space": space, "n_classes": n_classes}
    groups = _reading, _fitting, _cleaning, _cutting, _counting, _running
    flags = {"method", *(name for group in groups for name in signature(group).parameters)}
    for name, text in pairs("--param", param, "NAME=VALUE").items():
        keyword = name.replace("-", "_")
        if keyword in flags | {"shared", "model", "regions", "images", "truth", "labels", "levels"}:
            raise HuecutError(f"{name} has a flag of its own, and cannot be set with --param")
        options[keyword] = typed_value(text)
    return options


def _cleaning(
    min_size: Annotated[
        int | None, Option(metavar="PIXELS", help="Smaller patches join a neighbour.")
    ] = None,
    smooth: Annotated[
        float | None, Option(metavar="SIGMA", help="Smooth the labels, in pixels.")
    ] = None,
) -> Keywords:
    return locals()


def _cutting(
    n_regions: Annotated[
        int | None, Option("--n-regions", "-n", metavar="N", help="Exactly this many regions.")
    ] = None,
    detail: Annotated[
        float | None, Option(metavar="0..1", help="Higher gives more regions; 0.5 if not given.")
    ] = None,
) -> Keywords:
    return locals()


def _counting(
    objects: Annotated[
        list[str] | None,
        Option(
            metavar="CLASS", help="Count and measure the objects of a class: 2, or leaf,lesion."
        ),
    ] = None,
    split: Annotated[bool, Option("--split", help="Part round objects that touch.")] = False,
    min_area: Annotated[
        float | None,
        Option(metavar="PIXELS", help="Drop smaller objects; else those tiny beside the rest."),
    ] = None,
    fill_holes: Annotated[bool, Option(help="Whatever an object encloses is part of it.")] = True,
) -> Keywords:
    return locals()


def _running(
    masks: Masks = None,
    export: Annotated[
        list[str] | None, Option(metavar="FORMAT", help=f"Also write: {', '.join(FORMATS)}.")
    ] = None,
    simplify: Annotated[
        float, Option(metavar="PIXELS", help="How far exported outlines may move.")
    ] = 0,
    pixel_size: Annotated[
        float | None,
        Option(metavar="LENGTH", help="A pixel's side; else the file's own, if it has one."),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with a run that was stopped.")] = False,
    overwrite: Overwrite = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> Keywords:
    return locals() | {"export": listed(export)}


Reading = Annotated[Keywords, _reading]
Fitting = Annotated[Keywords, _fitting]
Cleaning = Annotated[Keywords, _cleaning]
Cutting = Annotated[Keywords, _cutting]
Counting = Annotated[Keywords, _counting]
Running = Annotated[Keywords, _running]
