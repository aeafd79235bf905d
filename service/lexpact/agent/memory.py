"""Remembers which words were used for which object, and who holds a contested name.

The decoder learns by degrees and knows only looks. This memory is what makes a name count at once,
and what ties it to a key. Every look-up takes the latest few, so a long session is no slower.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

import torch

from lexpact.agent.context import Context, FeedbackEvent
from lexpact.agent.identity import Views
from lexpact.agent.state import Mention, Miss, State
from lexpact.language.names import name_key
from lexpact.language.rarity import word_rarities
from lexpact.language.text import tokens
from lexpact.perception.embeddings import Likeness

STANDING = 0.5  # from this weight on, a mention counts as an object's own
# What is left of a name's strength for the object that loses it: little if the partner chose
# between the two, more if the words may just fit both.
_LOST_IN_VIEW, _LOST_UNSEEN = 0.05, 0.6
_DENIED = 0.3  # what "not this one" leaves of a name
_EXCLUSIONS_NOTED = 4  # of one Feedback; the words hardly fit the others anyway
_LATEST_PER_VIEW, _LATEST_PER_WORD, _BEST_BY_WORDS = 12, 32, 16

_Uses = dict[Mention, None]  # by last use
_turn = attrgetter("turn")


class Pact(NamedTuple):
    event: int  # the number of its last use
    words: str
    uses: int


class NameMemory:
    def __init__(self, likeness: Likeness, state: State) -> None:
        self._state, self.views = state, Views(likeness, state.views, state.appearances)
        self.spellings: set[str] = set()  # all words, as the partner typed them
        self._mentions: dict[tuple[str, int], Mention] = {}
        self._by_view: dict[int, _Uses] = defaultdict(dict)
        self._by_name: dict[str, _Uses] = defaultdict(dict)
        self._by_word: dict[str, _Uses] = defaultdict(dict)
        for mention in sorted(state.mentions, key=_turn):
            self._index(mention)

    def use(self, event: FeedbackEvent, row: int, arbitrary: float) -> Mention:
        mention = self._mention(event, event.context, row, arbitrary)
        self._settle(mention, event.context, row)
        self._index(mention)
        mention.uses += 1
        return mention

    def teach(self, event: FeedbackEvent) -> list[Mention]:
        """A mention for each view. Unless it adds, all other objects lose the name outright."""
        holders = [m for m in self.namesakes(event.phrases[0]) if m.strength > 0]
        views = [event.context.at([row]) for row in range(len(event.context.keys))]
        # An earlier view that may show the same object is dropped, but not held against it.
        same = torch.cat([self.views.identity(v, [m.view for m in holders], True) for v in views])
        own = [m for m, seen in zip(holders, (same >= STANDING).any(0), strict=True) if seen]
        losers = [] if event.add else [m.view for m in holders if m not in own]
        for holder in holders:
            holder.taught = event.add and holder.strength >= STANDING
            holder.strength = float(holder.taught)
        barred = self._state.exclusions.setdefault(name_of(event.phrases[0]), [])
        barred[:] = [*barred, *losers][-_LATEST_PER_WORD:]
        taught = [self._mention(event, view, 0, 1.0) for view in views]
        for mention in taught:
            mention.strength, mention.arbitrary, mention.taught = 1.0, 1.0, True
            mention.denials, mention.holder = [], (own or taught)[0].holder
            self.views.set_apart(mention.view, losers)
            self._index(mention)
        taught[0].uses += 1
        return taught

    def deny(self, text: str, context: Context, excluded: Sequence[int]) -> None:
        """`excluded` starts with the objects that the text fits best."""
        namesakes = self.namesakes(text)
        weights = self.weights(context, namesakes).tolist()
        for place, row in enumerate(excluded):
            held = [m for m, w in zip(namesakes, weights[row], strict=True) if w > _LOST_IN_VIEW]
            noted = [mention.denials for mention in held]
            if not held and place < _EXCLUSIONS_NOTED:
                noted.append(self._state.exclusions.setdefault(name_of(text), []))
            for views in noted:
                views.append(self.views.add(context, row, self._state.turns))
                del views[:-_LATEST_PER_WORD]

    def miss(self, event: FeedbackEvent) -> None:
        self._state.turns += 1
        view = self.views.add(event.context, event.excluded[0], self._state.turns)
        self._state.misses.append(Miss(event.phrases[0], view, self._state.turns))

    def ruled_out(self, text: str, context: Context) -> torch.Tensor:
        """(objects,) from 0 to 1: whether the partner said that these words don't mean it."""
        views = self._state.exclusions.get(name_of(text), [])
        return self.views.identity(context, views).sum(1).clamp(max=1)

    def pacts(self) -> list[Pact]:
        """The names that hold, once for each holder."""
        found: dict[int, Pact] = {}
        for mention in sorted(self._state.mentions, key=_turn):
            if mention.strength >= STANDING:
                earlier = found[mention.holder].uses if mention.holder in found else 0
                found[mention.holder] = Pact(mention.event, mention.text, earlier + mention.uses)
        return list(found.values())

    def namesakes(self, text: str) -> list[Mention]:
        return _latest(self._by_name.get(name_of(text), {}), _LATEST_PER_WORD)

    def mentions_of(self, views: Sequence[int]) -> list[Mention]:
        """Each view's latest, by last use."""
        each = (_latest(self._by_view.get(view, {}), _LATEST_PER_VIEW) for view in views)
        return sorted((mention for mentions in each for mention in mentions), key=_turn)

    def sharing(self, words: dict[str, float]) -> list[Mention]:
        """The mentions of any age that share the most of these words, by rarity."""
        shared: dict[Mention, float] = defaultdict(float)
        for word, rarity in words.items():
            for mention in _latest(self._by_word.get(word, {}), _LATEST_PER_WORD):
                shared[mention] += rarity
        order = sorted(shared, key=lambda m: (shared[m] ** 2 / sum(m.words.values()), m.turn))
        return order[-_BEST_BY_WORDS:]

    def weights(self, context: Context, mentions: Sequence[Mention]) -> torch.Tensor:
        """(objects, mentions) from 0 to 1: how far each mention is that object's own."""
        identity = self.views.identity(context, [mention.view for mention in mentions])
        return identity * self.strengths(context, mentions)

    def strengths(self, context: Context, mentions: Sequence[Mention]) -> torch.Tensor:
        """(objects, mentions) what contests and denials have left of each."""
        strengths = torch.tensor([m.strength for m in mentions]).repeat(len(context.keys), 1)
        for column, mention in enumerate(mentions):
            if mention.denials:
                denied = self.views.identity(context, mention.denials)
                strengths[:, column] *= (1 - (1 - _DENIED) * denied).prod(1)
        return strengths

    def _mention(
        self, event: FeedbackEvent, context: Context, row: int, arbitrary: float
    ) -> Mention:
        """Notes a use, which lifts the object's exclusions."""
        text, state = event.phrases[0], self._state
        state.turns += 1
        name, view = name_of(text), self.views.add(context, row, state.turns)
        if not (mention := self._mentions.get((text, view))):
            number, words = len(state.mentions), word_rarities(name)
            mention = Mention(number, text, event.phrases, name, words, arbitrary, view, number)
            state.mentions.append(mention)
            state.words += len(words)
        if barred := state.exclusions.get(name):
            lifted = self.views.identity(context, barred)[row] >= STANDING
            barred[:] = [view for view, gone in zip(barred, lifted, strict=True) if not gone]
        mention.turn, mention.event = state.turns, event.number
        return mention

    def _index(self, mention: Mention) -> None:
        self._mentions[mention.text, mention.view] = mention
        self.spellings.update(tokens(mention.text))
        by_word = (self._by_word[word] for word in mention.words)
        for uses in (self._by_view[mention.view], self._by_name[mention.name], *by_word):
            uses[mention] = uses.pop(mention, None)

    def _settle(self, mention: Mention, context: Context, row: int) -> None:
        """Decide who holds the name. It takes two uses in a row to move an established one."""
        namesakes = self.namesakes(mention.text)
        identity = self.views.identity(context, [m.view for m in namesakes]) >= STANDING
        ours = seen = [m for m, own in zip(namesakes, identity[row].tolist(), strict=True) if own]
        mention.holder = ours[-1].holder if ours else mention.holder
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


def name_of(text: str) -> str:
    return " ".join(name_key(text))


def _latest(uses: _Uses, count: int) -> list[Mention]:
    return list(islice(reversed(uses), count))[::-1]
