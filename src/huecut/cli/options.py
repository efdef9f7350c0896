"""The flags that several commands share, and the API's keywords that they become."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from huecut.clustering.methods import METHODS, SPACES
from huecut.errors import HuecutError
from huecut.io.exports import FORMATS

Paths = Annotated[list[Path], Argument(help="Image files, and folders to search.", readable=False)]
Out = Annotated[Path, Option("--out", "--output", "-o", metavar="DIR", help="The results' folder.")]

Method = Annotated[str, Option(metavar="NAME", help=f"{', '.join(METHODS)}.")]
Space = Annotated[
    str | None, Option(metavar="NAME", help=f"{', '.join(SPACES)}. Each method has its own.")
]
NClasses = Annotated[
    int | None, Option("--n-classes", "-k", metavar="K", help="Exactly this many classes.")
]
MinSize = Annotated[int, Option(metavar="PIXELS", help="Smaller patches join a neighbour.")]
Smooth = Annotated[float, Option(metavar="SIGMA", help="Smooth the labels, in pixels.")]
Param = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="The method's own option: bins=12.")
]

ValueRange = Annotated[
    str | None, Option(metavar="LOW,HIGH", help="The stored values of black and white: 0,4095.")
]
Bands = Annotated[
    str | None, Option(metavar="LIST", help="Bands to use, counted from 1: 3,2,1, or all.")
]
Ignore = Annotated[
    list[str] | None, Option(metavar="COLOR", help="Leave out a colour: white, '#00ff00', 0,0,0.")
]
Tolerance = Annotated[
    float, Option(metavar="N", help="How far, in 0..255, a channel may be from an ignored colour.")
]
Orientation = Annotated[
    str, Option(metavar="upright|stored", help="Whether to apply the EXIF rotation.")
]
Page = Annotated[int | None, Option(metavar="N", help="The page of a file with several, from 1.")]
MaxPixels = Annotated[int | None, Option(metavar="N", help="The largest image to read whole.")]
Masks = Annotated[
    Path | None,
    Option(
        "--masks",
        "--mask",
        metavar="DIR",
        help="Masks named like the images, or one for all. Only pixels that are not black count.",
    ),
]

Export = Annotated[
    list[str] | None, Option(metavar="FORMAT", help=f"Also write: {', '.join(FORMATS)}.")
]
Simplify = Annotated[float, Option(metavar="PIXELS", help="How far exported outlines may move.")]
PixelSize = Annotated[
    float | None, Option(metavar="LENGTH", help="A pixel's side; adds areas in that unit squared.")
]
Resume = Annotated[bool, Option("--resume", help="Go on with a run that was stopped.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Cores to use; else all.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster that sees the same files.")
]
Json = Annotated[bool, Option("--json", help="Print the results as JSON.")]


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


def reading_options(
    value_range: str | None,
    bands: str | None,
    ignore: list[str] | None,
    tolerance: float,
    orientation: str,
    page: int | None,
    max_pixels: int | None,
) -> dict[str, Any]:
    if tolerance and not ignore:
        raise HuecutError("--tolerance applies to the colours of --ignore, and there are none")
    return {
        # Messages write a range as 0..4095, so that may be typed too.
        "value_range": None if value_range is None else _values(value_range.replace("..", ",")),
        "bands": bands if bands is None or bands == "all" else _values(bands),
        "ignore": [color(text) for text in ignore or ()],
        "tolerance": tolerance,
        "orientation": orientation,
        "page": page,
        "max_pixels": max_pixels,
    }


def class_options(
    method: str,
    space: str | None,
    n_classes: int | None,
    min_size: int,
    smooth: float,
    param: list[str] | None,
    reading: dict[str, Any],
) -> dict[str, Any]:
    options: dict[str, Any] = {"method": method, "space": space, "n_classes": n_classes}
    options |= {"min_size": min_size, "smooth": smooth, **reading}
    for name, text in pairs("--param", param, "NAME=VALUE").items():
        keyword = name.replace("-", "_")
        if keyword in options:
            raise HuecutError(f"{name} has a flag of its own: --{keyword.replace('_', '-')}")
        options[keyword] = typed_value(text)
    return options
