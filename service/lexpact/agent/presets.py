"""The two settings of the one implementation. docs/method.md says how the numbers were chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from lexpact.agent.lesson import KindName
from lexpact.agent.views import Likeness
from lexpact.model.descent import Update
from lexpact.model.search import Search

Blend = Mapping[str, float]  # weights on some of the sources in agent/evidence.py


@dataclass(frozen=True)
class Choice:
    """How Speak picks among the beam's hypotheses. Costs and gains are in nats."""

    listener: Blend = field(default_factory=lambda: {"lexicon": 0.5})  # the imagined partner
    candidates: int = 24
    rivals: int = 7  # the most alike objects that it weighs
    noun_phrases: bool = False  # whether it says only those
    fluency: float = 0.0  # for each nat of the beam's score
    truth: float = 0.0  # for each nat of the lexicon's fit,
    true_enough: float = 4.0  # up to here
    brevity: float = 0.0  # against each word past two, once there is a pact
    clarity: float = 0.0  # for a name that would work without the pact
    loyalty: float = 0.0  # for keeping to a pact
    repetition: float = 0.0  # against repeating a miss
    # These steer the beam.
    caricature: float = 0.0  # how far the target is moved away from its rivals
    contrast: float = 0.0  # for each nat by which a word fits the target better than the others
    habit: float = 0.0  # for a pact's tokens
    retreat: float = 0.0  # against a miss's


@dataclass(frozen=True)
class Method:
    """How one kind of object is handled. The defaults are the paper's."""

    likeness: Likeness
    in_view: Blend  # gives the log odds that the meant object is there at all
    listener: Blend = field(default_factory=lambda: {"decoder": 1.0, "taught": 40.0})
    update: Update = field(default_factory=Update)
    sub_phrases: bool = True
    short_names: bool = False  # learn the phrases that are names, and the most telling one best
    wary: bool = False  # neither learn nor rehearse a name that the record gives to another object
    search: Search = field(default_factory=Search)
    choice: Choice | None = None  # without one, Speak says the beam's best

    @property
    def learning(self) -> tuple[object, ...]:
        """The settings that a session's state depends on."""
        return self.likeness, self.update, self.sub_phrases, self.short_names, self.wary


Preset = dict[KindName, Method]

# `lexpact bench fit` gives about these, and leaves `name`, `taught` and `ruled_out` as they are.
_PHOTO_LISTENER = {
    "name": 5.0,
    "taught": 3.0,
    "ruled_out": -3.0,
    "whole": 0.274,
    "parts": 0.476,
    "bounded_decoder": 2.359,
    "last_words": 3.25,
    "words": -0.451,
    "same_meaning": 2.74,
    "alternatives": -0.286,
    "known_fit": -0.134,
    "closest_meaning": -3.304,
    "analogy": 3.268,
    "foreseen": -0.183,
    "spoken_for": 2.019,
    "spoken_for_early": -4.004,
    "reworded": -0.759,
}
_PHOTO_IN_VIEW = {
    "name": 6.0,
    "ruled_out": -3.0,
    "constant": 1.397,
    "lexicon": 0.431,
    "misfit": 0.325,
    "same_meaning": 4.056,
    "reworded": -0.931,
    "elsewhere": -8.374,
}
_COLOR_BLEND = {
    "learnt": 1.8,
    "prior": 0.05,
    "lexicon": 0.75,
    "words": 2.5,
    "name": 4.0,
    "taught": 6.0,
    "ruled_out": -3.0,
}

_PHOTO = Method(Likeness(strict=0.38, lenient=0.62), _PHOTO_IN_VIEW)
_COLOR = Method(Likeness(strict=3.5, lenient=5.5), _COLOR_BLEND)
# Rehearsing the prior's captions makes an object that nobody has described yet repel new words.
_SMALL_UPDATE = Update(
    dense=False,
    steps=3,
    learning_rate=0.3,
    rehearsed=3,
    kl_objects=2,
    rivals=3,
    prior_captions=False,
    listener=3.0,
    kl=2.0,
    rehearsal=1.0,
    epsilon=0.1,
)

PRESETS: dict[str, Preset] = {
    "paper": {KindName.PHOTO: _PHOTO, KindName.COLOR: _COLOR},
    "default": {
        KindName.PHOTO: replace(
            _PHOTO,
            listener=_PHOTO_LISTENER,
            update=_SMALL_UPDATE,
            search=Search(shortlist=192, margin=6.0, horizon=1),
            short_names=True,
            wary=True,
            choice=Choice(
                {"lexicon": 0.5, "words": 4.0, "name": 6.0},
                candidates=50,
                rivals=63,
                noun_phrases=True,
                fluency=0.02,
                caricature=1.0,
                clarity=0.25,
                truth=0.06,
                brevity=0.12,
                loyalty=0.5,
                repetition=1.0,
                contrast=0.5,
                habit=2.0,
                retreat=1.5,
            ),
        ),
        KindName.COLOR: replace(
            _COLOR,
            listener=_COLOR_BLEND,
            wary=True,
            update=replace(_SMALL_UPDATE, learning_rate=0.2, rehearsed=8, kl_objects=16),
            choice=Choice(
                {"lexicon": 0.75, "words": 2.5, "name": 2.5},
                fluency=0.05,
                loyalty=0.3,
                repetition=1.0,
                habit=2.0,
            ),
        ),
    },
}
