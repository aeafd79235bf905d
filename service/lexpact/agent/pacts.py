"""Remembers which words were used for which object, and who holds a contested name.

The decoder learns by degrees and knows only looks. This record is what makes a name count at once,
and what ties it to a key.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import torch

from lexpact.agent.lesson import Context, Lesson
from lexpact.agent.views import Likeness, View, Views
from lexpact.language.names import core
from lexpact.language.rarity import word_rarities

STANDING = 0.5  # from this weight on, a mention counts as an object's own
# What is left of a name's strength for the object that loses it: little if the partner chose
# between the two, more if the words may just fit both.
_LOST_IN_VIEW, _LOST_UNSEEN = 0.05, 0.6
_DENIED = 0.3  # what "not this one" leaves of a name
_EXCLUSIONS_NOTED = 4  # of one Feedback; the words hardly fit the others anyway
_LATEST_PER_WORD = 32
_BYTES_PER_WORD = 300


@dataclass(eq=False)
class Mention:
    """Words that were used for a view."""

    phrases: tuple[str, ...]
    words: dict[str, float]  # with their rarities
    meaning: torch.Tensor
    arbitrary: float  # from 0 to 1: the words name the object, and don't describe it
    view: View
    turn: int = 0  # of the last use
    uses: int = 0
    strength: float = 1.0
    denials: list[View] = field(default_factory=list)  # of objects that it was said not to mean

    @property
    def text(self) -> str:
        return self.phrases[0]

    @cached_property
    def core(self) -> frozenset[str]:
        return core(self.text)


@dataclass(frozen=True)
class Miss:
    """Words that didn't lead the partner to a view."""

    text: str
    view: View
    turn: int


class Pacts:
    def __init__(self, likeness: Likeness) -> None:
        self.views = Views(likeness)
        self.misses: list[Miss] = []
        self.turns = 0
        self._mentions: dict[tuple[str, View], Mention] = {}  # by last use
        self._by_word: dict[str, dict[Mention, None]] = {}  # the same
        self._keys_by_word: dict[str, set[str]] = {}
        self._exclusions: dict[frozenset[str], list[View]] = {}  # by a name's core
        self._word_bytes = 0

    @property
    def size_bytes(self) -> int:
        return self.views.size_bytes + self._word_bytes

    @property
    def mentions(self) -> list[Mention]:
        return list(self._mentions.values())

    def use(self, lesson: Lesson, row: int, meaning: torch.Tensor, arbitrary: float) -> Mention:
        text, context = lesson.phrases[0], lesson.context
        view = self.views.add(context, row)
        mention = self._mentions.pop((text, view), None)
        if mention is None:
            mention = Mention(lesson.phrases, word_rarities(text), meaning, arbitrary, view)
            self._word_bytes += _BYTES_PER_WORD * (len(mention.words) + len(lesson.phrases))
        self._settle(mention, context, row)
        if barred := self._exclusions.get(mention.core):
            lifted = self.views.identity(context, barred)[row] >= STANDING
            barred[:] = [view for view, gone in zip(barred, lifted, strict=True) if not gone]
        self.turns += 1
        mention.turn, mention.uses = self.turns, mention.uses + 1
        self._mentions[text, view] = mention
        for word in mention.words:
            users = self._by_word.setdefault(word, {})
            users[mention] = users.pop(mention, None)
            if view.key:
                self._keys_by_word.setdefault(word, set()).add(view.key)
        return mention

    def deny(self, text: str, context: Context, excluded: Sequence[int]) -> None:
        """`excluded` starts with the objects that the text fits best."""
        namesakes = self._namesakes(text)
        weights = self.weights(context, namesakes)
        for place, row in enumerate(excluded):
            held = [m for m, w in zip(namesakes, weights[row], strict=True) if w > _LOST_IN_VIEW]
            for mention in held:
                mention.denials.append(self.views.add(context, row))
            if not held and place < _EXCLUSIONS_NOTED:
                self._exclusions.setdefault(core(text), []).append(self.views.add(context, row))
                self._word_bytes += _BYTES_PER_WORD

    def ruled_out(self, text: str, context: Context) -> torch.Tensor:
        """(objects,) from 0 to 1: whether the partner said that these words don't mean it."""
        views = self._exclusions.get(core(text), [])
        return self.views.identity(context, views).sum(1).clamp(max=1)

    def miss(self, lesson: Lesson) -> None:
        self.turns += 1
        view = self.views.add(lesson.context, lesson.excluded[0])
        self.misses.append(Miss(lesson.phrases[0], view, self.turns))
        self._word_bytes += _BYTES_PER_WORD

    def weights(self, context: Context, mentions: Sequence[Mention]) -> torch.Tensor:
        """(objects, mentions) from 0 to 1: how far each mention is that object's own."""
        weights = self.views.identity(context, [mention.view for mention in mentions])
        weights *= torch.tensor([mention.strength for mention in mentions])
        for column, mention in enumerate(mentions):
            if mention.denials:
                denied = self.views.identity(context, mention.denials)
                weights[:, column] *= (1 - (1 - _DENIED) * denied).prod(1)
        return weights

    def sharing(self, words: Iterable[str]) -> list[Mention]:
        """The latest mentions that have one of these words, by last use."""
        found = {m for w in words for m in list(self._by_word.get(w, ()))[-_LATEST_PER_WORD:]}
        return sorted(found, key=lambda mention: mention.turn)

    def belongs_elsewhere(self, text: str, key: str) -> bool:
        """Whether more of these words, by rarity, were learnt for another key than for this one."""
        claims: dict[str, float] = {}
        for word, rarity in word_rarities(text).items() if key else ():
            for owner in self._keys_by_word.get(word, ()):
                claims[owner] = claims.get(owner, 0) + rarity
        return max(claims.values(), default=0) > claims.get(key, 0)

    def _namesakes(self, text: str) -> list[Mention]:
        name = core(text)
        return [mention for mention in self.sharing(name) if mention.core == name]

    def _settle(self, mention: Mention, context: Context, row: int) -> None:
        """Decide who holds the name. It takes two uses in a row to move an established one."""
        namesakes = self._namesakes(mention.text)
        identity = self.views.identity(context, [m.view for m in namesakes]) >= STANDING
        ours = [m for m, is_ours in zip(namesakes, identity[row], strict=True) if is_ours]
        left_by = {
            m: _LOST_IN_VIEW if in_view else _LOST_UNSEEN
            for m, in_view in zip(namesakes, identity.any(0), strict=True)
            if m not in ours
        }
        holders = [m for m in left_by if m.strength == 1]
        confirmed = (bool(ours) and ours[-1] is namesakes[-1]) or any(m.strength == 1 for m in ours)
        if not confirmed and sum(m.uses for m in holders) > 1:
            mention.strength = min(left_by[m] for m in holders)
            return
        for rival, left in left_by.items():
            rival.strength = min(rival.strength, left)
        for own in (*ours, mention):
            own.strength, own.denials = 1.0, []
