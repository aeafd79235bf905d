"""Decides which words an event keeps."""

import zlib
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from lexpact.agent.belief import Belief
from lexpact.language.phrases import PhraseParser
from lexpact.language.reader import Reader
from lexpact.language.request import text_of
from lexpact.store.records import Event, Role, Trial

BELIEF = TypeAdapter(Belief)
_READING = 1  # events from before it had their words found by patterns, which lost some


@dataclass(frozen=True)
class Wording:
    reader: Reader
    parser: PhraseParser

    def worded(self, event: Event, trial: Trial, spoken: str | None = None) -> Event:
        """`spoken` are the words that were really said, if they aren't the trial's."""
        words = self._lasting(event, trial, spoken)
        phrases = tuple(self.parser.sub_phrases(words)) if words else ()
        # A seed from the words, not from chance, makes equal histories give equal weights.
        seed = zlib.crc32("".join(phrases[:1]).encode())
        return replace(event, phrases=phrases, seed=seed, reading=_READING)

    def current(self, event: Event, trial: Trial) -> Event:
        """An older event is read again from its whole utterance."""
        return event if event.reading else self.worded(event, trial, event.spoken)

    def _lasting(self, event: Event, trial: Trial, spoken: str | None) -> str:
        if not spoken and trial.role is not Role.LISTEN:
            return trial.utterance
        belief = BELIEF.validate_json(trial.belief) if trial.belief and not spoken else None
        if belief and belief.typed is not None:
            # "Zorvax" was a slip for "zorvex" only if it meant the same object.
            return (belief.mended if event.target == trial.guess else None) or belief.typed
        return text_of(self.reader.read(spoken or trial.utterance).lasting)
