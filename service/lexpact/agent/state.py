"""All that one partner said of one kind of object, as plain data that a snapshot can hold."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import torch

from lexpact.agent.embeddings import Table
from lexpact.agent.identity import View
from lexpact.model.decoder import Weights

_TABLES = ("appearances", "texts", "features")
# Measured with tracemalloc, the indexes included.
_BYTES_PER_ENTRY, _BYTES_PER_WORD = 900, 300


@dataclass(eq=False)
class Mention:
    """Words that were used for a view."""

    number: int
    text: str
    phrases: Sequence[str]
    name: str  # the text's key
    words: dict[str, float]  # the name's, with their rarities
    arbitrary: float  # from 0 to 1: the words name the object, and don't describe it
    view: int
    holder: int  # shared by the mentions of one name for one object
    turn: int = 0  # of the last use
    event: int = 0  # the number of that use
    uses: int = 0
    strength: float = 1.0
    denials: list[int] = field(default_factory=list)  # views that it was said not to mean
    taught: bool = False


@dataclass(frozen=True)
class Miss:
    """Words that didn't lead the partner to a view."""

    text: str
    view: int
    turn: int


@dataclass(frozen=True)
class RehearsalItem:
    phrases: Sequence[Sequence[int]]  # each as often as it should be drawn
    features: list[int]
    possible: int
    mention: int | None


_LISTS = {"views": View, "mentions": Mention, "misses": Miss, "rehearsal": RehearsalItem}


@dataclass
class State:
    views: list[View] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    misses: list[Miss] = field(default_factory=list)
    rehearsal: list[RehearsalItem] = field(default_factory=list)
    exclusions: dict[str, list[int]] = field(default_factory=dict)  # the views a name doesn't mean
    anchors: dict[str, int] = field(default_factory=dict)  # each key's features at its first pact
    text_numbers: dict[str, int] = field(default_factory=dict)
    turns: int = 0
    words: int = 0  # in all the mentions
    appearances: Table = field(default_factory=Table)
    texts: Table = field(default_factory=Table)
    features: Table = field(default_factory=Table)

    @property
    def size_bytes(self) -> int:
        entries = sum(len(getattr(self, name)) for name in (*_LISTS, "exclusions", "anchors"))
        tables = sum(getattr(self, name).size_bytes for name in _TABLES)
        return tables + _BYTES_PER_ENTRY * entries + _BYTES_PER_WORD * self.words

    def saved(self) -> Weights:
        notes = {name: value for name, value in vars(self).items() if name not in _TABLES}
        text = bytearray(json.dumps(notes, default=vars).encode())
        tables = {name: getattr(self, name).saved() for name in _TABLES}
        return tables | {"notes": torch.frombuffer(text, dtype=torch.uint8)}

    @classmethod
    def restored(cls, saved: Weights) -> Self:
        notes = json.loads(saved["notes"].numpy().tobytes())
        for name, entry in _LISTS.items():
            notes[name] = [entry(**fields) for fields in notes[name]]
        return cls(**notes | {name: Table(saved[name]) for name in _TABLES})
