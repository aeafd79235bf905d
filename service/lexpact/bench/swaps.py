"""Takes the meant object out of a trial, to see whether the listener notices."""

import random
from collections.abc import Sequence
from pathlib import Path

from lexpact.bench.local import Lab
from lexpact.games.recorded import RecordedGame, RecordedTrial
from lexpact.games.variations import photo_id, photos_of

SWAPS = ("similar", "unrelated")


class Swaps:
    def __init__(self, lab: Lab, games: Sequence[RecordedGame]) -> None:
        self._lab, self._photos = lab, photos_of(games)
        self._ids = [photo_id(photo) for photo in self._photos]
        self._vectors = lab.vectors(self._photos)

    def swapped(self, trial: RecordedTrial, swap: str, draw: random.Random) -> list[Path]:
        """The context with the data's most alike other photo for the target, or one of the farther
        half. If there is no other photo, the target just leaves.
        """
        shown = {photo_id(photo) for photo in trial.context}
        ranks = (self._vectors @ self._lab.vectors([trial.target])[0]).argsort(descending=True)
        others = [self._photos[i] for i in ranks.tolist() if self._ids[i] not in shown]
        if swap == "unrelated" and others:
            others = [draw.choice(others[len(others) // 2 :])]
        return [photo for photo in trial.context if photo != trial.target] + others[:1]
