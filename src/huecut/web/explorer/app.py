"""The explorer's routes."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import FastAPI, Query, Request, Response
from pydantic import AfterValidator, BaseModel, Field, NonNegativeInt

from huecut.clustering.methods import METHODS, SPACES
from huecut.errors import HuecutError, check_choice
from huecut.io.write.text import printable
from huecut.raster import Raster
from huecut.web.explorer import commands, export
from huecut.web.explorer.classes import MOST_FITTED
from huecut.web.explorer.image_set import ImageSet
from huecut.web.explorer.labellers import Labellers
from huecut.web.explorer.planes import cloud
from huecut.web.explorer.requests import LabelRequest, Step
from huecut.web.explorer.session import Revision, Session
from huecut.web.explorer.tiles import encode
from huecut.web.images import Grid, encoded
from huecut.web.site import new_app

_WHOLE_CELLS = 1_500_000
_THUMBNAIL_CELLS = 120_000
_MOST_CELLS = 16_000_000


class GridRequest(BaseModel):
    """A `Grid`, as the page asks for one. Without `columns`, one over the whole image."""

    left: int = Field(0, ge=0)
    top: int = Field(0, ge=0)
    columns: int = Field(0, ge=0)
    rows: int = Field(1, ge=1)
    step: int = Field(1, ge=1, le=4096)

    def over(self, raster: Raster) -> Grid:
        if not self.columns:
            return Grid.over(raster.shape, _WHOLE_CELLS)
        height, width = raster.shape
        if (
            self.left + (self.columns - 1) * self.step >= width
            or self.top + (self.rows - 1) * self.step >= height
            or self.columns * self.rows > _MOST_CELLS
        ):
            raise HuecutError("that grid is too large, or lies outside the image")
        return Grid(**self.model_dump())


class TileRequest(BaseModel):
    request: LabelRequest
    all_stops: bool = False  # every stop of the slider, not only the request's
    may_preview: bool = False
    grid: GridRequest = GridRequest.model_validate({})


class ExportRequest(BaseModel):
    request: LabelRequest
    labels: list[int] = []  # those selected, for a cut-out or a mask


class CommandRequest(BaseModel):
    request: LabelRequest
    folder: str = ""  # in place of the paths that were opened
    shared: bool = False  # these very classes for every image, through a model


class HistoryUpdate(BaseModel):
    seen: Revision
    revision: Revision
    kept: NonNegativeInt
    # Checked, and then stored as they came, so that the page knows its own steps again.
    steps: list[Annotated[dict, AfterValidator(lambda step: Step.model_validate(step) and step)]]
    applied: NonNegativeInt


def explorer_app(
    images: ImageSet, session: Session, opened: Sequence[Path], *, max_upload: int, is_kept: bool
) -> FastAPI:
    app, labellers = new_app("explorer"), Labellers(images, session)

    @app.get("/offer")
    def offer() -> dict[str, Any]:
        return {
            "methods": list(METHODS),
            "spaces": SPACES,
            "formats": export.SUFFIXES,
            "object_formats": export.OBJECT_SUFFIXES,
            "max_upload": max_upload,
            "most_fitted": MOST_FITTED,
            "is_kept": is_kept,
        }

    @app.get("/session")
    def saved() -> dict[str, Any]:
        return {**session.history(), "images": images.listing()}

    @app.put("/session", status_code=204)
    def save(update: HistoryUpdate) -> None:
        session.save_history(**dict(update))

    @app.post("/images")
    async def upload(request: Request, name: Annotated[str, Query(max_length=255)]) -> Any:
        return {"image": await images.add(name, request.stream()), "images": images.listing()}

    @app.delete("/images/{image}")
    def remove(image: str) -> dict[str, Any]:
        session.remove_upload(image)
        return {"images": images.listing()}

    _add_pictures(app, images, labellers)
    _add_exports(app, images, labellers, opened)
    return app


def _add_pictures(app: FastAPI, images: ImageSet, labellers: Labellers) -> None:
    @app.get("/images/{image}/photo")
    def photo(image: str, asked: Annotated[GridRequest, Query()]) -> Response:
        raster = images.raster(image)
        grid = asked.over(raster)
        picture = grid.photo(raster)
        if grid.step == 1:  # Single pixels can be inspected, so they are exact.
            return Response(encoded(picture, "PNG", compress_level=0), media_type="image/png")
        content = encoded(picture, "JPEG", quality=92, subsampling=0)
        return Response(content, media_type="image/jpeg")

    @lru_cache(maxsize=2048)
    def small_jpeg(image: str) -> bytes:
        raster = images.raster(image)
        return encoded(Grid.over(raster.shape, _THUMBNAIL_CELLS).photo(raster), "JPEG", quality=85)

    @app.get("/images/{image}/thumbnail")
    def thumbnail(image: str) -> Response:
        images.input(image)  # It may have been removed since it was cached.
        return Response(small_jpeg(image), media_type="image/jpeg")

    @app.get("/images/{image}/planes")
    def planes(image: str, space: str = "hsvvv") -> dict[str, Any]:
        raster = images.raster(image)
        return cloud(raster, Grid.over(raster.shape, _WHOLE_CELLS), space)

    @app.post("/tile")
    def tile(asked: TileRequest) -> Response:
        raster = images.raster(asked.request.image)
        grid = asked.grid.over(raster)
        found = labellers.tile(
            asked.request, grid, all_stops=asked.all_stops, may_preview=asked.may_preview
        )
        return Response(encode(found, grid, raster), media_type="application/octet-stream")

    @app.post("/figures")
    def figures(request: LabelRequest) -> dict[str, Any]:
        found = labellers.figures(request)
        small_jpeg(request.image)  # The overview asks for it next, and the image is decoded now.
        return found


def _add_exports(
    app: FastAPI, images: ImageSet, labellers: Labellers, opened: Sequence[Path]
) -> None:
    @app.post("/exports/{format}")
    def export_image(format: str, asked: ExportRequest) -> Response:
        request = asked.request
        suffixes = export.OBJECT_SUFFIXES if request.objects else export.SUFFIXES
        suffixes = suffixes | export.SELECTION_SUFFIXES
        check_choice("format", format, suffixes)
        raster = images.raster(request.image)
        if format in export.SELECTION_SUFFIXES:
            mask = labellers.selection(request, asked.labels)
            content = export.selection_file(mask, raster, format)
        elif request.objects:
            content = export.objects_file(labellers.objects(request), format)
        else:
            content = export.labelling_file(labellers.result(request), raster, format)
        name = PurePosixPath(printable(images.input(request.image).name)).name
        return _download(name + suffixes[format], content)

    @app.post("/model")
    def model(asked: ExportRequest) -> Response:
        found = labellers.model(asked.request)
        return _download(export.model_name(found), found.to_json().encode())

    @app.post("/strokes")
    def strokes(asked: ExportRequest) -> Response:
        return _download("strokes.zip", labellers.taught.strokes_file(asked.request))

    @app.post("/command")
    def command(asked: CommandRequest) -> dict[str, str]:
        request, paths = asked.request, commands.path_words(asked.folder, opened)
        needs_model = (
            asked.shared or request.colors.edits or request.objects or request.mode == "teach"
        )
        found = labellers.model(request) if needs_model else None
        return {"command": commands.labelling_command(request, images.reading, paths, found)}


def _download(name: str, content: bytes) -> Response:
    headers = {"File-Name": quote(name)}
    return Response(content, media_type="application/octet-stream", headers=headers)
