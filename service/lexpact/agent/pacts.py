"""Remembers which words were used for which object.

The decoder learns by degrees and knows only looks. This record is what makes a name count at once,
and what ties it to a key.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import torch

from lexpact.agent.lesson import Context, Lesson
from lexpact.language.rarity import word_rarities

# A use of a word counts this much of the next. So one slip leaves an established name where it is
# (1 < 0.7 + 0.7²), and two corrections move any name (1 + 0.7 > 0.7² + 0.7³ + ...).
_DECAY = 0.7
_USES_KEPT = 16
_BYTES_PER_WORD = 1000


@dataclass(frozen=True)
class Likeness:
    """Distances between two vectors of one kind."""

    same: float  # up to here they show one object
    other: float  # from here on they don't


class _Use(NamedTuple):
    referent: int
    meant: bool  # false if the partner ruled this object out


class Pacts:
    def __init__(self, likeness: Likeness) -> None:
        self._likeness = likeness
        self._rows: dict[tuple[str, bytes], int] = {}  # (key, look) -> referent
        self._looks: list[torch.Tensor] = []
        self._keys: list[str] = []
        self._first_with_key: dict[str, int] = {}
        self._uses: dict[str, deque[_Use]] = {}  # by word, newest first
        self._keys_by_word: dict[str, set[str]] = {}
        self.size_bytes = 0

    def remember(self, lesson: Lesson) -> None:
        text, context = lesson.phrases[0], lesson.context
        if lesson.target is not None:
            rows = [lesson.target]
        else:  # only an object that these words would wrongly point to needs a note
            shares = self.shares(text, context)
            rows = [row for row in lesson.excluded if shares[row] > 0.5]
        for row in rows:
            key = context.keys[row]
            use = _Use(self._referent(key, context.vectors[row]), lesson.target is not None)
            for word in set(text.split()):
                if word not in self._uses:
                    self._uses[word] = deque(maxlen=_USES_KEPT)
                    self.size_bytes += _BYTES_PER_WORD
                self._uses[word].appendleft(use)
                if key and use.meant:
                    self._keys_by_word.setdefault(word, set()).add(key)

    def named(self, context: Context) -> torch.Tensor:
        """(objects,) from 0 to 1: whether each has been talked about."""
        if not self._keys:
            return torch.zeros(len(context.keys))
        return self._identity(context, list(range(len(self._keys)))).amax(1)

    def shares(self, text: str, context: Context) -> torch.Tensor:
        """(objects,) from 0 to 1: how much of the text, by rarity, is each one's own words."""
        total = torch.zeros(len(context.keys))
        if not self._uses:
            return total
        rarities = word_rarities(text)
        for word, rarity in rarities.items():
            if uses := self._uses.get(word):
                weights = _DECAY ** torch.arange(len(uses))
                signs = torch.tensor([1.0 if use.meant else -1.0 for use in uses])
                identity = self._identity(context, [use.referent for use in uses])
                owned = (identity @ (weights * signs)).clamp(min=0) / weights.sum()
                # The root lets objects share a word; a doubtful identity still counts in full.
                total += rarity * (owned * identity.amax(1)).sqrt()
        return total / sum(rarities.values())

    def anchored(self, context: Context) -> torch.Tensor:
        """The context's vectors, with each known key given the look that it had at first."""
        return torch.stack([
            self._looks[self._first_with_key[key]] if key in self._first_with_key else vector
            for key, vector in zip(context.keys, context.vectors, strict=True)
        ])  # fmt: skip

    def belongs_elsewhere(self, text: str, key: str) -> bool:
        """Whether more of these words, by rarity, were learnt for another key than for this one."""
        claims: dict[str, float] = {}
        for word, rarity in word_rarities(text).items() if key else ():
            for owner in self._keys_by_word.get(word, ()):
                claims[owner] = claims.get(owner, 0) + rarity
        return max(claims.values(), default=0) > claims.get(key, 0)

    def _referent(self, key: str, vector: torch.Tensor) -> int:
        row = self._rows.setdefault((key, vector.numpy().tobytes()), len(self._keys))
        if row == len(self._keys):
            self._looks.append(vector.clone())  # a view would keep the whole context alive
            self._keys.append(key)
            self.size_bytes += 2 * vector.nbytes
            if key:
                self._first_with_key.setdefault(key, row)
        return row

    def _identity(self, context: Context, referents: list[int]) -> torch.Tensor:
        """(objects, referents) from 0 to 1: whether the object is that referent."""
        keys = [self._keys[referent] for referent in referents]
        keyed = torch.tensor([bool(key) for key in keys])
        distances = torch.cdist(context.vectors, torch.stack([self._looks[r] for r in referents]))
        for row, key in enumerate(context.keys):
            if key:  # two keys settle it, whatever the looks
                settled = torch.tensor([0 if other == key else 1e6 for other in keys])
                distances[row] = torch.where(keyed, settled, distances[row])
        same, other = self._likeness.same, self._likeness.other
        alike = ((other - distances) / (other - same)).clamp(0, 1)
        # A referent is in view once, so an object that is clearly nearer to it takes it.
        nearest = (1 - (distances - distances.amin(0)) / (same / 2)).clamp(0, 1)
        return alike * nearest
