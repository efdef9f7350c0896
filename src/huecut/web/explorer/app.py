"""The explorer's routes."""

from pathlib import PurePosixPath
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import FastAPI, Query, Request, Response
from pydantic import BaseModel, Field

from huecut.clustering.methods import METHODS, SPACES
from huecut.errors import HuecutError, check_choice
from huecut.io.write import FORMATS
from huecut.raster import Raster
from huecut.web.explorer import export as exporting
from huecut.web.explorer.classes import Classes
from huecut.web.explorer.library import Library
from huecut.web.explorer.planes import cloud
from huecut.web.explorer.recipe import Recipe
from huecut.web.explorer.regions import Regions
from huecut.web.explorer.sheets import encode
from huecut.web.images import Grid, encoded
from huecut.web.site import new_app

_OVERVIEW_CELLS = 1_500_000
_MOST_CELLS = 16_000_000


class GridRequest(BaseModel):
    """A `Grid`, as the page asks for one. Without `columns`, the overview of the whole image."""

    left: int = Field(0, ge=0)
    top: int = Field(0, ge=0)
    columns: int = Field(0, ge=0)
    rows: int = Field(1, ge=1)
    step: int = Field(1, ge=1, le=4096)

    def grid(self, raster: Raster) -> Grid:
        if not self.columns:
            return Grid.over(raster.shape, _OVERVIEW_CELLS)
        height, width = raster.shape
        if (
            self.left + (self.columns - 1) * self.step >= width
            or self.top + (self.rows - 1) * self.step >= height
            or self.columns * self.rows > _MOST_CELLS
        ):
            raise HuecutError("that window is too large, or lies outside the image")
        return Grid(**self.model_dump())


class SheetRequest(BaseModel):
    recipe: Recipe
    ladder: bool = False  # every level of the slider, not only the recipe's
    window: GridRequest = GridRequest.model_validate({})


class CommandRequest(BaseModel):
    recipe: Recipe
    folder: str
    shared: bool  # these very classes for every image, through a model


def _download(name: str, content: bytes) -> Response:
    headers = {"File-Name": quote(name)}
    return Response(content, media_type="application/octet-stream", headers=headers)


def explorer_app(library: Library, max_upload: int) -> FastAPI:
    app = new_app("explorer")
    classes, regions = Classes(library), Regions(library)

    def finder(recipe: Recipe) -> Classes | Regions:
        return classes if recipe.mode == "classes" else regions

    def listing() -> list[dict[str, str]]:
        return [{"name": entry.name, "folder": entry.folder} for entry in library.entries]

    @app.get("/offer")
    def offer() -> dict[str, Any]:
        return {
            "images": listing(),
            "methods": list(METHODS),
            "spaces": SPACES,
            "formats": {format: exporting.suffix_of(format) for format in FORMATS},
            "max_upload": max_upload,
        }

    @app.post("/images")
    async def upload(request: Request, name: Annotated[str, Query(max_length=255)]) -> Any:
        return {"image": await library.add(name, request.stream()), "images": listing()}

    @app.get("/images/{image}/photo")
    def photo(image: int, window: Annotated[GridRequest, Query()]) -> Response:
        raster = library.raster(image)
        grid = window.grid(raster)
        picture = grid.photo(raster)
        if grid.step == 1:  # Single pixels can be inspected, so they are exact.
            return Response(encoded(picture, "PNG", compress_level=0), media_type="image/png")
        content = encoded(picture, "JPEG", quality=92, subsampling=0)
        return Response(content, media_type="image/jpeg")

    @app.get("/images/{image}/planes")
    def planes(image: int, space: str = "hsvvv") -> dict[str, Any]:
        raster = library.raster(image)
        return cloud(raster, Grid.over(raster.shape, _OVERVIEW_CELLS), space)

    @app.post("/sheet")
    def sheet(asked: SheetRequest) -> Response:
        raster = library.raster(asked.recipe.image)
        grid = asked.window.grid(raster)
        found = finder(asked.recipe).sheet(asked.recipe, grid, asked.ladder)
        return Response(encode(found, grid, raster), media_type="application/octet-stream")

    @app.post("/exports/{format}")
    def export(format: str, recipe: Recipe) -> Response:
        check_choice("format", format, FORMATS)
        result, raster = finder(recipe).result(recipe), library.raster(recipe.image)
        name = PurePosixPath(library.entry(recipe.image).name).name + exporting.suffix_of(format)
        return _download(name, exporting.exported(result, raster, format, library.scratch))

    @app.post("/model")
    def model(recipe: Recipe) -> Response:
        found = classes.model(recipe)
        return _download(exporting.model_name(found), found.to_json().encode())

    @app.post("/command")
    def command(asked: CommandRequest) -> dict[str, str]:
        recipe = asked.recipe
        found = classes.model(recipe) if asked.shared or recipe.edits else None
        return {"command": exporting.command(recipe, library.reading, asked.folder, found)}

    return app
