"""Recorded games played in other ways, so that a score can't rest on their order or pixels."""

import hashlib
import io
import random
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from PIL import ImageEnhance
from scipy.cluster.hierarchy import DisjointSet

from lexpact.games.recorded import RecordedGame, RecordedTrial
from lexpact.perception.photos import open_photo

_CROP_SIDES, _BRIGHTNESS = (0.7, 0.95), (0.7, 1.3)


def interleaved(game: RecordedGame, seed: int) -> RecordedGame:
    """The trials on each context in a random order, with each object's own still in theirs."""
    queues: dict[Path, deque[RecordedTrial]] = defaultdict(deque)
    for trial in game.trials:
        queues[trial.target].append(trial)
    draw = random.Random(f"{seed} {game.game_id}")
    rounds = [list(run) for _, run in groupby(game.trials, lambda trial: set(trial.context))]
    order = [trial for run in rounds for trial in draw.sample(run, len(run))]
    return replace(game, trials=[queues[trial.target].popleft() for trial in order])


def recropped(photo: Path, seed: str) -> bytes:
    """A random 70 to 95% of each side, in other light."""
    draw, picture = random.Random(f"{seed} {photo.name}"), open_photo(photo)
    width, height = (side * draw.uniform(*_CROP_SIDES) for side in picture.size)
    left, top = draw.uniform(0, picture.width - width), draw.uniform(0, picture.height - height)
    cropped, saved = picture.crop((left, top, left + width, top + height)), io.BytesIO()
    ImageEnhance.Brightness(cropped).enhance(draw.uniform(*_BRIGHTNESS)).save(saved, "PNG")
    return saved.getvalue()


def photos_of(games: Sequence[RecordedGame]) -> list[Path]:
    """One file for each photo. ICCA has a copy in every game's folder."""
    paths = sorted({path for game in games for trial in game.trials for path in trial.context})
    return list({photo_id(path): path for path in paths}.values())


def photo_id(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def photo_groups(games: Sequence[RecordedGame]) -> list[set[str]]:
    """Groups of photo ids, such that no game has photos from two."""
    groups = DisjointSet()
    for game in games:
        ids = [photo_id(path) for path in photos_of([game])]
        for each in ids:
            groups.add(each)
            groups.merge(ids[0], each)
    return sorted(groups.subsets(), key=min)
