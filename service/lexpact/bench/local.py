"""Plays with a partner's model in this process, to see inside it or to take parts out."""

import random
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import torch

from lexpact.agent.agent import Agent
from lexpact.agent.config import PRESETS, KindConfig
from lexpact.agent.context import Context, FeedbackEvent
from lexpact.agent.features import Features
from lexpact.games.colors import Hsl
from lexpact.kinds import KindName
from lexpact.language.deny_list import DenyList
from lexpact.language.request import text_of
from lexpact.language.text import plain
from lexpact.perception.colors import hsl_vectors
from lexpact.perception.embeddings import ObjectEmbeddings
from lexpact.perception.photos import read_photo
from lexpact.server.loading import Loaded

Shown = Path | Hsl  # a photo or a colour


class Lab:
    def __init__(self, loaded: Loaded) -> None:
        self.loaded, self.kind, self.denied = loaded, loaded.kinds[KindName.PHOTO], DenyList()
        self._see = lru_cache(4096)(lambda photo: self.kind.encoder.see([read_photo(photo)]))

    def context(self, shown: Sequence[Shown], keys: Sequence[str] = ()) -> Context:
        keys = tuple(keys) or ("",) * len(shown)
        if colors := [each for each in shown if not isinstance(each, Path)]:
            return Context(KindName.COLOR, ObjectEmbeddings.of(hsl_vectors(colors)), keys)
        parts = zip(*map(self._see, shown), strict=True)
        return Context(KindName.PHOTO, ObjectEmbeddings(*map(torch.cat, parts)), keys)

    def vectors(self, photos: Sequence[Path]) -> torch.Tensor:
        return torch.cat([self._see(photo).vectors for photo in photos])


class LocalSession:
    def __init__(self, lab: Lab, config: KindConfig | None = None) -> None:
        """`config` is for photos."""
        preset = PRESETS["default"] | ({KindName.PHOTO: config} if config else {})
        self._lab, self._reader = lab, lab.loaded.reader
        self.agent = Agent(lab.loaded.models(preset, lab.denied))
        self.partner = self.agent.partners[KindName.PHOTO]

    def features(self, utterance: str, context: Context) -> Features:
        listener = self.agent.listener(context)
        focus = listener.focus(listener.read(utterance))
        return listener.features(focus.name, plain(text_of(focus.description)), focus.scene)

    def lasting(self, utterance: str, context: Context) -> str:
        """The words that Feedback on this utterance would learn."""
        listener = self.agent.listener(context)
        return text_of(listener.focus(listener.read(utterance)).lasting)

    def learn(
        self, words: str, context: Context, target: int | None, **details: bool | tuple[int, ...]
    ) -> None:
        if words:
            phrases = tuple(self._lab.loaded.parser.sub_phrases(words))
            headless = context.embeddings._replace(parts=context.embeddings.parts[:, :0])
            event = FeedbackEvent(
                replace(context, embeddings=headless),
                phrases,
                target,
                seed=zlib.crc32(phrases[0].encode()),
            )
            self.agent.learn(replace(event, **details))  # type: ignore[arg-type]

    def say(self, photos: Sequence[Path], target: int, draw: random.Random) -> str:
        context = self._lab.context(photos)
        self._said = self.agent.speak(target, context).utterances[0], context, target
        return self._said[0]

    def picked(self, row: int) -> None:
        words, context, target = self._said
        if row == target:
            self.learn(words, context, target)
        else:
            self.learn(words, context, None, excluded=(target,), missed=True)
