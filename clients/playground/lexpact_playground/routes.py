"""What the page asks of its server. A game's random id is all that gives access to it."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Literal, TypeVar
from uuid import UUID
from weakref import WeakValueDictionary

from pydantic import Base64Bytes, BaseModel, Field, TypeAdapter
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from lexpact_client import AsyncClient
from lexpact_playground.archive import Archive
from lexpact_playground.game import Game, Speaker, Thing, similar_colors
from lexpact_playground.partner import Partner

Body = TypeVar("Body", bound=BaseModel)

_MOST_BYTES, _FEWEST, _MOST = 128 * 2**20, 2, 8
_IDS = TypeAdapter(list[UUID])


class Upload(BaseModel):
    name: str = Field(max_length=256)
    data: Base64Bytes


class Setup(BaseModel):
    speaker: Speaker
    objects: Literal["samples", "own", "colors"]
    repetitions: int = Field(ge=1, le=12)
    photos: list[Upload] = []


class Move(BaseModel):
    turn: int  # so that a second click or tab can't play the next one
    answer: str


class Routes:
    def __init__(
        self,
        client: AsyncClient,
        archive: Archive,
        samples: Mapping[str, bytes],
        to_jpeg: Callable[[bytes], bytes],
    ) -> None:
        self._client, self._archive, self._to_jpeg = client, archive, to_jpeg
        self._samples = [Thing(label=name, jpeg=to_jpeg(data)) for name, data in samples.items()]
        self._locks: WeakValueDictionary[UUID, asyncio.Lock] = WeakValueDictionary()

    async def start(self, request: Request) -> Response:
        setup = await _body(request, Setup)
        things = await asyncio.to_thread(self._things, setup)
        return await self._view(Game.new(setup.speaker, things, setup.repetitions))

    async def play(self, request: Request) -> Response:
        """Makes a move, or for a GET just shows the game."""
        move = await _body(request, Move) if request.method == "POST" else None
        async with self._locks.setdefault(request.path_params["game"], asyncio.Lock()):
            game = self._game(request)
            partner = Partner(self._client, game)
            if move and move.turn == len(game.trials) and game.turns_left:
                await (partner.hear if game.speaker == "person" else partner.see_pick)(move.answer)
                await asyncio.to_thread(self._archive.save, game)
            return await self._view(game)

    def photo(self, request: Request) -> Response:
        thing = self._game(request).objects.get(request.path_params["name"])
        if thing is None or thing.jpeg is None:
            raise HTTPException(404, "The game has no such photo.")
        headers = {"Cache-Control": "private, max-age=86400"}
        return Response(thing.jpeg, headers=headers, media_type="image/jpeg")

    def download(self, request: Request) -> Response:
        games = map(self._archive.load, _IDS.validate_python(request.query_params.getlist("game")))
        lines = "".join(game.download() for game in games if game and game.trials)
        headers = {"Content-Disposition": 'attachment; filename="games.jsonl"'}
        return Response(lines, headers=headers, media_type="application/jsonl")

    def _game(self, request: Request) -> Game:
        if game := self._archive.load(request.path_params["game"]):
            return game
        raise HTTPException(404, "There is no such game.")

    def _things(self, setup: Setup) -> list[Thing]:
        if setup.objects != "own":
            return self._samples if setup.objects == "samples" else similar_colors(4)
        if not _FEWEST <= len(setup.photos) <= _MOST:
            raise HTTPException(
                400, f"Choose {_FEWEST} to {_MOST} photos, not {len(setup.photos)}."
            )
        things: dict[bytes, Thing] = {}
        for photo in setup.photos:
            try:
                jpeg = self._to_jpeg(photo.data)
            except ValueError as error:
                raise HTTPException(400, f"{photo.name}: {error}") from error
            if jpeg in things:
                raise HTTPException(400, f"{things[jpeg].label} and {photo.name} are one photo.")
            things[jpeg] = Thing(label=photo.name, jpeg=jpeg)
        return list(things.values())

    async def _view(self, game: Game) -> Response:
        partner, turn, said = Partner(self._client, game), None, game.said
        await partner.describe()
        if game.said != said or not game.trials:
            await asyncio.to_thread(self._archive.save, game)
        if game.turns_left:
            hidden = {"target"} if game.speaker == "lexpact" else None
            turn = game.turns_left[0].model_dump(exclude=hidden)
        view = game.model_dump(exclude={"turns_left": True, "objects": {"__all__": {"jpeg"}}})
        turns = len(game.trials) + len(game.turns_left)
        return JSONResponse(view | {"turn": turn, "turns": turns, "pacts": await partner.pacts()})


async def _body(request: Request, model: type[Body]) -> Body:
    # Another site's page can't send this type without a permission that it doesn't get.
    if request.headers.get("content-type") != "application/json":
        raise HTTPException(415, "Send application/json.")
    if int(request.headers.get("content-length", _MOST_BYTES + 1)) > _MOST_BYTES:
        raise HTTPException(413, f"A request may have at most {_MOST_BYTES // 2**20} MiB.")
    return model.model_validate_json(await request.body())
