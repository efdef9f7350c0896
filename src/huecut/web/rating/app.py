"""The raters' site. It speaks of positions and sides alone, and has no route to the report."""

from typing import Annotated, Any, Literal

from fastapi import FastAPI, Path, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, StrictBool

from huecut.web.rating.study import Answer, Better, NotFoundError, Side, Study
from huecut.web.site import new_app

MAX_BODY = 10_000

Key = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]
Position = Annotated[int, Path(ge=0, lt=2**31)]


class Joining(BaseModel):
    name: str


class Ballot(BaseModel):
    better: Better
    left_acceptable: StrictBool
    right_acceptable: StrictBool

    def answer(self) -> Answer:
        return Answer(self.better, self.left_acceptable, self.right_acceptable)


class Voting(Ballot):
    replaces: list[Ballot] | None = None  # what the page believes may be stored


def _png(data: bytes) -> Response:
    # Cacheable, so that the page can fetch the next trial while the rater looks at this one.
    return Response(data, media_type="image/png", headers={"Cache-Control": "private, max-age=600"})


def rating_app(study: Study) -> FastAPI:
    app = new_app("rating")

    @app.exception_handler(NotFoundError)
    def not_found(_: Request, error: NotFoundError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 404)

    @app.get("/study")
    def describe() -> dict[str, Any]:
        return {"title": study.title, "n_trials": study.n_trials}

    @app.get("/raters/{key}")
    def progress(key: Key) -> dict[str, Any]:
        name, answers = study.progress(key)
        return {"name": name, "answers": {at: said._asdict() for at, said in answers.items()}}

    # The browser picks the key and every write is a PUT, so a request whose reply was lost
    # can simply be sent again.
    @app.put("/raters/{key}")
    def join(key: Key, joining: Joining) -> dict[str, Any]:
        study.join(key, joining.name)
        return progress(key)

    @app.put("/raters/{key}/{position}", status_code=204)
    def vote(key: Key, position: Position, voting: Voting) -> None:
        replaces = None if voting.replaces is None else [old.answer() for old in voting.replaces]
        study.vote(key, position, voting.answer(), replaces)

    @app.get("/raters/{key}/{position}/photo.png")
    def photo(key: Key, position: Position) -> Response:
        return _png(study.photo(key, position))

    @app.get("/raters/{key}/{position}/{side}/{layer}.png")
    def result(
        key: Key, position: Position, side: Side, layer: Literal["colors", "borders"]
    ) -> Response:
        colors, borders = study.result(key, position, side)
        return _png(colors if layer == "colors" else borders)

    return app
