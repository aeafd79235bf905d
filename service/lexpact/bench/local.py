"""Plays with a partner's model in this process, to see inside it or to take parts out."""

import random
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import torch

from lexpact.agent.adapted import Adapted
from lexpact.agent.evidence import Evidence
from lexpact.agent.lesson import Context, KindName, Lesson
from lexpact.agent.listener import evidence_for
from lexpact.agent.presets import Method
from lexpact.agent.reading import read
from lexpact.agent.speaker import speak
from lexpact.language.deny_list import DenyList
from lexpact.language.requests import gist
from lexpact.language.text import plain
from lexpact.perception.photos import read_photo
from lexpact.perception.sights import Sights
from lexpact.server.loading import Loaded


class Lab:
    def __init__(self, loaded: Loaded) -> None:
        self.kind = loaded.kinds[KindName.PHOTO]
        self.parser, self.denied = loaded.parser, DenyList()
        self._see = lru_cache(2048)(lambda photo: self.kind.encoder.see([read_photo(photo)]))

    def context(self, photos: Sequence[Path]) -> Context:
        sights = Sights(*map(torch.cat, zip(*map(self._see, photos), strict=True)))
        return Context(KindName.PHOTO, sights, ("",) * len(photos))

    def vectors(self, photos: Sequence[Path]) -> torch.Tensor:
        return torch.cat([self._see(photo).vectors for photo in photos])


class LocalSession:
    def __init__(self, lab: Lab, method: Method) -> None:
        self._lab = lab
        self.adapted = Adapted(lab.kind, method)

    def hear(self, utterance: str, photos: Sequence[Path]) -> Evidence:
        context = self._lab.context(photos)
        return evidence_for(
            self.adapted, plain(read(self.adapted, utterance, context).words), context
        )

    def learn(self, utterance: str, photos: Sequence[Path], target: int) -> None:
        self.adapted.learn(self._lesson(utterance, photos, target))

    def say(self, photos: Sequence[Path], target: int, draw: random.Random) -> str:
        described = speak(self.adapted, target, self._lab.context(photos), 1, self._lab.denied)
        self._said = self._lesson(described.utterances[0], photos, target)
        return described.utterances[0]

    def picked(self, row: int) -> None:
        target = self._said.target or 0
        missed = replace(self._said, target=None, excluded=(target,), missed=True)
        self.adapted.learn(self._said if row == target else missed)

    def _lesson(self, utterance: str, photos: Sequence[Path], target: int) -> Lesson:
        context, phrases = self._lab.context(photos), self._lab.parser.sub_phrases(gist(utterance))
        context = replace(
            context, sights=context.sights._replace(parts=context.sights.parts[:, :0])
        )
        return Lesson(context, tuple(phrases), target, (), zlib.crc32(phrases[0].encode()))
