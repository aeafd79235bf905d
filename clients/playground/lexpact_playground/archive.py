"""Keeps each game in a file of its own, so that a restart or a closed tab loses nothing."""

import os
from pathlib import Path
from uuid import UUID

from lexpact_playground.game import Game


class Archive:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = folder

    def load(self, game_id: UUID) -> Game | None:
        path = self._folder / f"{game_id}.jsonl"
        return Game.model_validate_json(path.read_bytes()) if path.exists() else None

    def save(self, game: Game) -> None:
        partial = self._folder / f".{game.game_id}"
        with partial.open("wb") as file:
            file.write(game.model_dump_json().encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self._folder / f"{game.game_id}.jsonl")
