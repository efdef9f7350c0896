"""What the page asks for. A request says everything about a result; the server only caches.

Sessions store these as JSON, so a field's name and meaning are part of a file format.
"""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

from huecut.api.model import Model
from huecut.errors import HuecutError

ALL_IMAGES = "all"

type Mode = Literal["classes", "teach", "regions", "select", "photo"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Edit(_Frozen):
    """`labels` are as numbered after the edits before this one."""

    action: Literal["rename", "merge", "split", "exclude"]
    labels: Annotated[tuple[int, ...], Field(min_length=1)]
    name: str | None = None

    def applied_to(self, model: Model) -> Model:
        if self.action == "merge":
            return model.merge(self.labels)
        if self.action == "exclude":
            return model.exclude(self.labels)
        if len(self.labels) > 1:
            raise HuecutError(f"{self.action} takes one class")
        if self.action == "split":
            return model.split(self.labels[0])
        return model.rename({self.labels[0]: self.name or ""})


class ColorClasses(_Frozen):
    """How colour classes are found, and what the user then did to them."""

    method: str = "auto"
    space: str | None = None
    count: int | None = None  # None lets huecut choose
    fitted_on: str | None = None  # an image or ALL_IMAGES; None is each image's own classes
    fit_id: Annotated[str, Field(pattern="^[0-9a-f]{8,32}$")] | None = None  # a kept model's name
    edits: tuple[Edit, ...] = ()


class Click(_Frozen):
    image: str
    x: int
    y: int
    inside: bool


class TaughtClass(_Frozen):
    id: PositiveInt  # by which strokes name it; a label of the base model, if there is one
    name: str


class Teaching(_Frozen):
    classes: Annotated[tuple[TaughtClass, ...], Field(max_length=255)] = ()
    base: ColorClasses | None = None  # whose labels are the first examples
    n_base: NonNegativeInt = 0  # how many of the classes, from the first, are the base's
    light: Literal["varying", "steady"] = "varying"


type _Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]


class Stroke(_Frozen):
    """In pixels from the image's top left corner. One of no present class erases."""

    image: str
    class_id: int
    radius: Annotated[float, Field(gt=0, le=1e5)]
    points: Annotated[tuple[tuple[_Coordinate, _Coordinate], ...], Field(min_length=1)]


class ObjectSearch(_Frozen):
    """The arguments of a result's `objects`."""

    classes: tuple[str, ...]
    split: bool = False
    fill_holes: bool = True
    min_area: float | None = None


class Choices(_Frozen):
    """All that the user has chosen, in every mode."""

    image: str = ""
    mode: Mode = "classes"
    colors: ColorClasses = ColorClasses()
    n_regions: int | None = None
    clicks: tuple[Click, ...] = ()
    teaching: Teaching = Teaching()
    strokes: tuple[Stroke, ...] = ()
    objects: ObjectSearch | None = None  # shown in place of the classes


class Step(Choices):
    """One change to undo: the fields that it gives replace the earlier choices."""

    click: Click | None = None  # is added to `clicks`
    stroke: Stroke | None = None  # is added to `strokes`


class LabelRequest(Choices):
    image: str

    def with_n_classes(self, count: int | None) -> Self:
        return self.model_copy(update={"colors": self.colors.model_copy(update={"count": count})})
