"""Finds the events that make up a name, so that it can be taken back whole."""

from collections.abc import Mapping
from functools import cached_property

from lexpact.agent.agent import Models
from lexpact.agent.context import Context
from lexpact.agent.embeddings import Table
from lexpact.agent.identity import Views
from lexpact.language import spelling
from lexpact.language.names import OWN, Match, compare, name_key
from lexpact.language.rarity import is_unknown
from lexpact.language.request import WANTING, Phrase, Role, text_of
from lexpact.language.text import plain
from lexpact.pacing import checkpoint
from lexpact.runtime.looks import Looks
from lexpact.runtime.wording import Wording
from lexpact.store.records import EventType, Log, Trial

_SAME_OBJECT = 0.36  # the resemblance that a new viewpoint seldom falls below


class NameSearch:
    """Over one session's standing events, which it names by number."""

    def __init__(
        self,
        models: Models,
        wording: Wording,
        looks: Looks,
        tenant: str,
        log: Log,
        trials: Mapping[str, Trial],
    ) -> None:
        self._models, self._wording, self._looks, self._tenant = models, wording, looks, tenant
        self._log, self._trials = log, trials

    def named(self, text: str) -> set[int]:
        """The uses of a name, and of the other forms that grew from it."""
        reader = self._models.reader
        request = reader.read(text)
        asked = request.having(*WANTING) or request.having(Role.EXCLUDED)
        within = spelling.names_within(plain(text), self._spellings)
        for form in filter(None, [text, text_of(asked), *within]):
            texts = self._sharing(form)
            for spelt in (name_key, _bare):
                if uses := {n for n, other in texts.items() if spelt(other) == spelt(form)}:
                    return uses | self._grown_from(uses, texts)
        if any(_bare(trial.utterance) == _bare(text) for trial in self._trials.values()):
            return set()  # it was a name of its own, and has been forgotten already
        return self._shortened_to(asked or reader.name(text))

    def taught_by(self, number: int) -> set[int]:
        """The later uses of a taught name and of its forms, unless another Teach upholds them."""
        name = self._trials[self._log[number].trial_id].utterance
        texts = self._sharing(name)
        teaches = {n for n in texts if self._log[n].type is EventType.TEACH}
        others = {n for n in teaches - {number} if name_key(texts[n]) == name_key(name)}
        later = {n: text for n, text in texts.items() if n >= number or n in others}
        return self._grown_from({number}, later) - self._grown_from(others, later) - teaches

    def _shortened_to(self, asked: Phrase) -> set[int]:
        """Part of a name will do, as in Listen, unless it is part of several."""
        texts, words = self._sharing(text_of(asked)), set(name_key(text_of(asked)))
        uses = {
            number
            for number, text in texts.items()
            if words <= set(name_key(text))
            and compare(asked, self._models.reader.name(text)) is Match.SHORT
        }
        is_one = len({_bare(texts[number]) for number in uses}) == 1 or is_unknown(text_of(asked))
        return uses | self._grown_from(uses, texts) if is_one else set()

    def _grown_from(self, uses: set[int], texts: Mapping[int, str]) -> set[int]:
        """The events that gave the same object a form of the name. A Teach is its own name."""
        shown = [context for context in map(self._target, uses) if context]
        if not shown:
            return set()
        reader, first, grown = self._models.reader, min(uses), set()
        for number, text in texts.items():
            checkpoint()
            how = compare(reader.name(text), reader.name(texts[first]))
            is_form = how in (Match.EXACT, Match.ALIKE, Match.LONGER) or (
                how is Match.SHORT and number > first
            )
            is_form = is_form and self._log[number].type is not EventType.TEACH
            if (is_form or _bare(text) == _bare(texts[first])) and self._is_among(number, shown):
                grown.add(number)
        return grown

    def _is_among(self, number: int, shown: list[Context]) -> bool:
        if not (target := self._target(number)):
            return False
        views = Views(self._models.kinds[target.kind].encoder.likeness, [], Table())
        alike = (context for context in shown if context.kind is target.kind)
        numbers = [views.add(c, row, 0) for c in alike for row in range(len(c.keys))]
        return bool(numbers) and bool(views.resemblance(target, numbers).max() > _SAME_OBJECT)

    def _target(self, number: int) -> Context | None:
        """The views of the object that an event is about."""
        event = self._log[number]
        trial = self._trials[event.trial_id]
        row = event.target if trial.target is None else trial.target
        if row is None or not trial.kind:
            return None
        objects = trial.objects if event.type is EventType.TEACH else trial.objects[row : row + 1]
        return self._looks.recall(self._tenant, trial.kind, objects)

    def _sharing(self, text: str) -> dict[int, str]:
        """The words of the events that have one of the text's. Only those are worth reading."""
        stems, found = _stems(text), dict[int, str]()
        for number, event in self._log.items():
            checkpoint()
            trial = self._trials[event.trial_id]
            shares = stems & _stems(" ".join([event.spoken or trial.utterance, *event.phrases[:1]]))
            if shares and (phrases := self._wording.current(event, trial).phrases):
                found[number] = phrases[0]
        return found

    @cached_property
    def _spellings(self) -> set[str]:
        return {
            word for event in self._log.values() for text in event.phrases for word in text.split()
        }


def _bare(text: str) -> tuple[str, ...]:
    key = name_key(text)
    return key[1:] if key[0] in OWN and key[1:] else key


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in _bare(text)}
