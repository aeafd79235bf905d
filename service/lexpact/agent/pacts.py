"""Remembers which words were used for which object, and who holds a contested name.

The decoder learns by degrees and knows only looks. This record is what makes a name count at once,
and what ties it to a key. Every look-up takes the latest few, so a long session is no slower.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import torch

from lexpact.agent.lesson import Context, Lesson, Naming
from lexpact.agent.record import Mention, Miss, Record
from lexpact.agent.views import Likeness, Views
from lexpact.language.names import core
from lexpact.language.rarity import word_rarities

STANDING = 0.5  # from this weight on, a mention counts as an object's own
# What is left of a name's strength for the object that loses it: little if the partner chose
# between the two, more if the words may just fit both.
_LOST_IN_VIEW, _LOST_UNSEEN = 0.05, 0.6
_DENIED = 0.3  # what "not this one" leaves of a name
_EXCLUSIONS_NOTED = 4  # of one Feedback; the words hardly fit the others anyway
_LATEST_PER_VIEW, _LATEST_PER_WORD = 12, 32

_Uses = dict[Mention, None]  # by last use


class Pact(NamedTuple):
    lesson: int  # the number of its last use
    words: str
    uses: int


class Pacts:
    def __init__(self, likeness: Likeness, record: Record) -> None:
        self.record, self.views = record, Views(likeness, record)
        self.last: Mention | None = None
        self._mentions: dict[tuple[str, int], Mention] = {}
        self._by_view: dict[int, _Uses] = defaultdict(dict)
        self._by_name: dict[str, _Uses] = defaultdict(dict)
        self._by_word: dict[str, _Uses] = defaultdict(dict)
        self._keys_by_word: dict[str, set[str]] = defaultdict(set)
        self._misses: dict[int, list[Miss]] = defaultdict(list)
        for mention in sorted(record.mentions, key=_turn):
            self._index(mention)
        for miss in record.misses:
            self._misses[miss.view].append(miss)

    @property
    def words(self) -> Collection[str]:
        """All that the partner has used, for an object or against one."""
        return self._by_word.keys() | {w for name in self.record.exclusions for w in name.split()}

    def use(self, lesson: Lesson, row: int, meaning: int, arbitrary: float) -> Mention:
        mention = self._mention(lesson, row, meaning, arbitrary)
        self._settle(mention, lesson.context, row)
        mention.uses += 1
        return self._note(mention, lesson, row)

    def teach(self, naming: Naming, meaning: int) -> list[Mention]:
        """A mention for each view. Unless it adds, all other objects lose the name outright."""
        name, views, taught = _name(naming.lesson.phrases[0]), naming.views(), list[Mention]()
        holders = [m for m in self._by_name.get(name, ()) if m.strength > 0]
        numbers, losers = [holder.view for holder in holders], []
        # An earlier view that may show the same object is dropped, but not held against it.
        same = torch.cat([self.views.identity(v.context, numbers, strict=True) for v in views])
        for holder, is_same in zip(holders, (same >= STANDING).any(0).tolist(), strict=True):
            if not naming.add:
                holder.strength, holder.taught = 0.0, False
                losers += [] if is_same else [holder.view]
            elif holder.strength >= STANDING:
                holder.hold_as_taught()
        barred = self.record.exclusions.setdefault(name, [])
        barred[:] = [*barred, *losers][-_LATEST_PER_WORD:]
        for view in views:
            mention = self._mention(view, 0, meaning, arbitrary=1.0)
            mention.hold_as_taught()
            mention.denials = []
            mention.uses += not taught
            self.views.set_apart(mention.view, losers)
            taught.append(self._note(mention, view, 0))
        return taught

    def deny(self, text: str, context: Context, excluded: Sequence[int]) -> None:
        """`excluded` starts with the objects that the text fits best."""
        namesakes = _latest(self._by_name.get(_name(text), {}), _LATEST_PER_WORD)
        weights = self.weights(context, namesakes).tolist()
        for place, row in enumerate(excluded):
            held = [m for m, w in zip(namesakes, weights[row], strict=True) if w > _LOST_IN_VIEW]
            noted = [mention.denials for mention in held]
            if not held and place < _EXCLUSIONS_NOTED:
                noted.append(self.record.exclusions.setdefault(_name(text), []))
            for views in noted:
                views[:] = [*views, self.views.add(context, row)][-_LATEST_PER_WORD:]

    def ruled_out(self, text: str, context: Context) -> torch.Tensor:
        """(objects,) from 0 to 1: whether the partner said that these words don't mean it."""
        views = self.record.exclusions.get(_name(text), [])
        return self.views.identity(context, views).sum(1).clamp(max=1)

    def miss(self, lesson: Lesson) -> None:
        self.record.turns += 1
        view = self.views.add(lesson.context, lesson.excluded[0])
        self.record.misses.append(Miss(lesson.phrases[0], view, self.record.turns))
        self._misses[view].append(self.record.misses[-1])

    def standing(self) -> list[Pact]:
        """The names that hold. A name's sightings are one object, unless it is shared."""
        found: dict[tuple[str, str, float], Pact] = {}
        for mention in sorted(self.record.mentions, key=_turn):
            if mention.strength >= STANDING:
                which = mention.name, self.record.views[mention.view].key, mention.strength
                uses = mention.uses + (found[which].uses if which in found else 0)
                found[which] = Pact(mention.lesson, mention.text, uses)
        return list(found.values())

    def repetitions(self, context: Context) -> list[int]:
        """For each object, one more than the recent times that it was talked about."""
        views = self.views.candidates(context)
        uses = [sum(mention.uses for mention in self.mentions_of([view])) for view in views]
        own = self.views.identity(context, views) >= STANDING
        return (1 + (own * torch.tensor(uses, dtype=torch.long)).sum(1)).tolist()

    def mentions_of(self, views: Sequence[int]) -> list[Mention]:
        """Each view's latest, by last use."""
        each = (_latest(self._by_view.get(view, {}), _LATEST_PER_VIEW) for view in views)
        return sorted((mention for mentions in each for mention in mentions), key=_turn)

    def misses_of(self, views: Sequence[int]) -> list[Miss]:
        each = (self._misses.get(view, [])[-_LATEST_PER_VIEW:] for view in views)
        return sorted((miss for misses in each for miss in misses), key=_turn)

    def weights(self, context: Context, mentions: Sequence[Mention]) -> torch.Tensor:
        """(objects, mentions) from 0 to 1: how far each mention is that object's own."""
        weights = self.views.identity(context, [mention.view for mention in mentions])
        weights *= torch.tensor([mention.strength for mention in mentions])
        for column, mention in enumerate(mentions):
            if mention.denials:
                denied = self.views.identity(context, mention.denials)
                weights[:, column] *= (1 - (1 - _DENIED) * denied).prod(1)
        return weights

    def best_matches(self, words: Mapping[str, float], count: int) -> list[Mention]:
        """The mentions of any age that share the most of these words, by rarity."""
        shared: dict[Mention, float] = defaultdict(float)
        for word, rarity in words.items():
            for mention in _latest(self._by_word.get(word, {}), _LATEST_PER_WORD):
                shared[mention] += rarity
        return sorted(shared, key=lambda m: (shared[m] ** 2 / sum(m.words.values()), m.turn))[
            -count:
        ]

    def belongs_elsewhere(self, text: str, keys: Sequence[str]) -> list[bool]:
        """For each key, whether more of these words, by rarity, were learnt for another one."""
        claims: dict[str, float] = defaultdict(float)
        for word, rarity in word_rarities(text).items() if any(keys) else ():
            for owner in self._keys_by_word.get(word, ()):
                claims[owner] += rarity
        most = max(claims.values(), default=0)
        return [bool(key) and most > claims[key] for key in keys]

    def _mention(self, lesson: Lesson, row: int, meaning: int, arbitrary: float) -> Mention:
        text, record, view = lesson.phrases[0], self.record, self.views.add(lesson.context, row)
        mention = self._mentions.get((text, view))
        if mention is None:
            words, number = word_rarities(text), len(record.mentions)
            mention = Mention(number, lesson.phrases, words, _name(text), meaning, arbitrary, view)
            record.mentions.append(mention)
            record.words += len(words)
        return mention

    def _note(self, mention: Mention, lesson: Lesson, row: int) -> Mention:
        if barred := self.record.exclusions.get(mention.name):
            lifted = self.views.identity(lesson.context, barred)[row] >= STANDING
            barred[:] = [view for view, gone in zip(barred, lifted, strict=True) if not gone]
        self.record.turns += 1
        mention.turn, mention.lesson = self.record.turns, lesson.number
        self._index(mention)
        return mention

    def _index(self, mention: Mention) -> None:
        self.last = self._mentions[mention.text, mention.view] = mention
        by_word = (self._by_word[word] for word in mention.words)
        for uses in (self._by_view[mention.view], self._by_name[mention.name], *by_word):
            uses[mention] = uses.pop(mention, None)
        if key := self.record.views[mention.view].key:
            for word in mention.words:
                self._keys_by_word[word].add(key)

    def _settle(self, mention: Mention, context: Context, row: int) -> None:
        """Decide who holds the name. It takes two uses in a row to move an established one."""
        namesakes = _latest(self._by_name.get(mention.name, {}), _LATEST_PER_WORD)
        identity = self.views.identity(context, [m.view for m in namesakes]) >= STANDING
        ours = seen = [m for m, own in zip(namesakes, identity[row].tolist(), strict=True) if own]
        if any(m.taught and m.strength == 1 for m in ours):  # taught views share their name
            ours = [m for m in namesakes if m in ours or (m.taught and m.strength == 1)]
        left_by = {
            m: _LOST_IN_VIEW if in_view else _LOST_UNSEEN
            for m, in_view in zip(namesakes, identity.any(0).tolist(), strict=True)
            if m not in ours
        }
        holders = [m for m in left_by if m.strength == 1]
        confirmed = (bool(ours) and ours[-1] is namesakes[-1]) or any(m.strength == 1 for m in ours)
        if not confirmed and sum(m.uses + 2 * m.taught for m in holders) > 1:
            mention.strength = min(left_by[m] for m in holders)
            return
        for rival, left in left_by.items():
            rival.strength = min(rival.strength, left)
        for own in (*seen, mention):
            own.strength, own.denials = 1.0, []


def _name(text: str) -> str:
    return " ".join(sorted(core(text)))


def _latest(uses: _Uses, count: int) -> list[Mention]:
    return list(islice(reversed(uses), count))[::-1]


def _turn(entry: Mention | Miss) -> int:
    return entry.turn
