"""Every option that affects an image's classes, checked once."""

from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from huecut.clustering.methods import METHODS, SPACES
from huecut.errors import HuecutError, check_choice, check_integer, check_number
from huecut.io.read.options import PINNED, READ_OPTIONS, ReadOptions, rescaled
from huecut.raster import Provenance

MOST_CLASSES = 4096
MOST_SMOOTHING = 50


@dataclass(frozen=True)
class Settings:
    method: str = "auto"
    space: str | None = None
    n_classes: int | None = None
    min_size: int = 0
    smooth: float = 0
    parameters: dict[str, Any] = field(default_factory=dict)  # the method's own options
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        if self.space is not None:
            check_choice("space", self.space, SPACES)
        if self.n_classes is not None:
            check_integer("n_classes", self.n_classes, 1, MOST_CLASSES)
        check_integer("min_size", self.min_size, 0)
        check_number("smooth", self.smooth, 0, MOST_SMOOTHING)
        for name in self.parameters:
            known = METHODS[self.method].defaults
            if name not in known:
                own = f"its own are {', '.join(known)}" if known else "it has none of its own"
                meant = _ALIASES.get(name) or next(
                    iter(get_close_matches(name, [*_GENERAL, *READ_OPTIONS, *known], 1)), None
                )
                hint = f" (did you mean {meant}?)" if meant else ""
                raise HuecutError(f"method {self.method} has no option {name!r}{hint}; {own}")

    @classmethod
    def from_options(cls, **options: Any) -> Settings:
        """Sort flat keywords into general, reading and the method's own options."""
        general = {name: options.pop(name) for name in _GENERAL if name in options}
        reading = {name: options.pop(name) for name in _READING if name in options}
        if "sample_type" in reading:  # A model that does not record it was fitted on stored bands.
            reading.setdefault("channel_order", "stored")
        return cls(**general, parameters=options, reading=ReadOptions(**reading))

    def as_options(self) -> dict[str, Any]:
        """The keywords that `from_options` takes, as plain Python values."""
        options = {name: getattr(self, name) for name in _GENERAL} | self.parameters
        options |= {name: getattr(self.reading, name) for name in _READING}
        options = {
            name: value for name, value in options.items() if value or name not in PINNED[1:]
        }
        return {
            name: value.tolist() if hasattr(value, "tolist") else value
            for name, value in options.items()
        }

    def changed(self, **options: Any) -> Settings:
        """With other options for reading and cleaning, which need no new fit."""
        for name in options:
            check_choice("an option of a fitted model", name, ("smooth", "min_size", *READ_OPTIONS))
        unpinned: dict[str, Any] = {}
        if options.keys() & {"bands", "channel_order"}:
            unpinned["reversed_arrays"] = False
        if "value_range" in options and (working := self.reading.working_range):
            # The classes lie in a part of the range, and must lie in the same part of the new one.
            given = ReadOptions(value_range=options["value_range"]).value_range
            if given is None or self.reading.value_range is None:
                raise HuecutError("these classes have a working range, so they need a value_range")
            unpinned["working_range"] = rescaled(working, self.reading.value_range, given)
        if "value_range" in options:
            unpinned["sample_type"] = None
        return self.from_options(**self.as_options() | options | unpinned)

    def pinned_to(self, provenance: Provenance) -> Settings:
        """Fixed to the scale on which one image was read."""
        return replace(self, reading=self.reading.pinned_to(provenance))

    @property
    def is_spatial(self) -> bool:
        """Whether a pixel's label depends on its neighbours, not on its colour alone."""
        return self.min_size > 1 or self.smooth > 0

    def space_for(self, bands: int) -> str:
        if bands == 3:
            return self.space or METHODS[self.method].space
        if self.space is not None:
            raise HuecutError(
                f"space={self.space!r} needs three bands, not {bands}: "
                "choose three with bands, or leave space out"
            )
        return "bands"


_GENERAL = ("method", "space", "n_classes", "min_size", "smooth")
_READING = (*READ_OPTIONS, *PINNED)
# What other libraries call our options.
_ALIASES = dict.fromkeys(
    ("k", "K", "n", "n_clusters", "n_colors", "n_colours", "n_components", "colors", "clusters"),
    "n_classes",
) | {"sigma": "smooth", "min_area": "min_size", "channels": "bands", "bgr": "channel_order"}
