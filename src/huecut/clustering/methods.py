"""The methods by name. Each is imported only when it is asked for."""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from huecut.clustering.assignment import Clustering


class Method(NamedTuple):
    name: str
    module_name: str
    space: str  # its own colour space
    sees_neighbors: bool = False  # whether it takes an `ImageContext` as `image`
    is_coarse: bool = False  # whether very many colours may first be gathered into fewer

    @property
    def module(self) -> ModuleType:
        return import_module(f"huecut.clustering.{self.module_name}")

    @property
    def fit(self) -> Callable[..., Clustering]:
        return getattr(self.module, f"fit_{self.name}")

    @property
    def defaults(self) -> dict[str, Any]:
        """Every option of the method, with the value that images get."""
        return {**(self.fit.__kwdefaults__ or {}), **getattr(self.module, "IMAGE_DEFAULTS", {})}


METHODS = {
    method.name: method
    for method in (
        Method("auto", "auto.fit", "lab", sees_neighbors=True, is_coarse=True),
        Method("hcpc", "projective.hcpc", "hsvvv"),
        Method("hc", "projective.hill_climbing", "hsvvv"),
        Method("epch", "projective.epch", "hsvvv"),
        Method("revbh", "projective.revbh", "hsvvv"),
        Method("svc", "kernel.svc", "lab"),
        Method("meanshift", "kernel.meanshift", "lab"),
    )
}
SPACES = ("hsvvv", "hsv", "lab", "luv", "rgb")
