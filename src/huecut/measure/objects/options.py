"""How objects are to be found."""

from dataclasses import dataclass

import numpy as np

from huecut.errors import HuecutError, check_number


@dataclass(frozen=True)
class ObjectOptions:
    split: bool = False
    min_area: float | None = None
    fill_holes: bool = True

    def __post_init__(self) -> None:
        if self.min_area is not None:
            check_number("min_area", self.min_area, 0)
        for name in "split", "fill_holes":
            if not isinstance(value := getattr(self, name), bool | np.bool_):
                raise HuecutError(f"{name} must be True or False, not {value!r}")
