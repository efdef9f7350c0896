"""A recipe says everything about a result. The page keeps them; the server only caches."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from huecut.api.model import Model
from huecut.errors import HuecutError


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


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


class Recipe(_Frozen):
    image: int
    mode: Literal["classes", "regions"] = "classes"
    method: str = "auto"
    space: str | None = None
    count: int | None = None  # of classes or regions; None lets huecut choose
    fitted_on: int | None = None  # the image whose classes these are, if not its own
    edits: tuple[Edit, ...] = ()

    def counting(self, count: int | None) -> Recipe:
        return self.model_copy(update={"count": count})
