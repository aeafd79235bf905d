"""The simplest listener that learns: SigLIP 2 plus the past utterances for each object.

Unlike Lexpact, it is told which object is which.
"""

from functools import cache
from pathlib import Path

import torch

from lexpact.games.recorded import RecordedTrial
from lexpact.language.text import plain
from lexpact.perception.photos import normalize_photo
from lexpact.perception.siglip import Siglip

_PHOTO, _MEANING, _WORDS, _NO_PAST = 117.3, 50.0, 10.0, 39.5


class MemoryBaseline:
    def __init__(self, encoder: Siglip) -> None:
        self._encoder = encoder
        self._see = cache(lambda photo: encoder.see([normalize_photo(photo)]).vectors)
        self._past: dict[Path, list[tuple[torch.Tensor, set[str]]]] = {}

    def is_right(self, trial: RecordedTrial, photos: list[bytes]) -> bool:
        """Guess, and then learn the target."""
        text = plain(trial.utterance)
        said, words = self._encoder.encode_texts([text])[0], set(text.split())

        def remembered(photo: Path) -> float:
            return max(
                (
                    _MEANING * float(said @ vector) + _WORDS * len(words & old) / len(words)
                    for vector, old in self._past.get(photo, ())
                ),
                default=_NO_PAST,
            )

        scores = _PHOTO * torch.cat(list(map(self._see, photos))) @ said
        scores += torch.tensor(list(map(remembered, trial.context)))
        self._past.setdefault(trial.target, []).append((said, words))
        return trial.context[scores.argmax()] == trial.target
