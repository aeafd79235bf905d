"""The two settings of the one implementation. docs/method.md says how the numbers were chosen."""

from dataclasses import dataclass, field, replace

from lexpact.agent.lesson import KindName
from lexpact.agent.pacts import Likeness
from lexpact.model.search import Search
from lexpact.model.update import Update


@dataclass(frozen=True)
class Blend:
    """Weights on the kinds of evidence that an object is meant."""

    decoder: float = 0.0  # the adapted decoder's, Eq. 3
    prior: float = 0.0  # the unadapted decoder's; a negative weight stresses what was learnt
    lexicon: float = 0.0
    words: float = 0.0  # the share of the words that were used for this object before
    named: float = 0.0  # negative: had they meant an object with a name, they would have used it


@dataclass(frozen=True)
class Rerank:
    """Speak picks among the beam's best by RSA."""

    candidates: int
    listener: Blend
    cost: float  # of a nat of the beam's score
    loyalty: float  # what keeping to the words of a pact saves


@dataclass(frozen=True)
class Method:
    """How one kind of object is handled. The defaults are the paper's."""

    likeness: Likeness
    in_view: Blend  # gives the log odds that the meant object is there at all
    listener: Blend = field(default_factory=lambda: Blend(decoder=1.0))
    update: Update = field(default_factory=Update)
    search: Search = field(default_factory=Search)
    rerank: Rerank | None = None
    prior_for_strangers: bool = False  # describe an object that has no pact without the delta


Preset = dict[KindName, Method]

_PHOTO = Method(
    Likeness(same=0.45, other=0.75),
    Blend(decoder=0.11, lexicon=0.36, words=3.85, named=-0.85),
)
_COLOR = Method(
    Likeness(same=2.5, other=6.0), Blend(decoder=0.15, prior=-0.1, lexicon=0.75, words=2.5)
)
# Rehearsing the prior's captions makes an object that nobody has described yet repel new words.
_SMALL_UPDATE = Update(rank=8, steps=3, batch=4, rivals=3, prior_captions=False, listener=1.0)

PRESETS: dict[str, Preset] = {
    "paper": {KindName.PHOTO: _PHOTO, KindName.COLOR: _COLOR},
    "default": {
        KindName.PHOTO: replace(
            _PHOTO,
            listener=_PHOTO.in_view,
            update=replace(_SMALL_UPDATE, learning_rate=0.008, kl_objects=6),
            # The text tower is too slow to read a dozen candidates, so the decoder stands in.
            rerank=Rerank(12, Blend(decoder=0.4, words=3.85), cost=0.3, loyalty=0.3),
            prior_for_strangers=True,
        ),
        KindName.COLOR: replace(
            _COLOR,
            listener=_COLOR.in_view,
            update=replace(_SMALL_UPDATE, learning_rate=0.02, kl_objects=16),
            rerank=Rerank(24, Blend(lexicon=0.75, words=2.5), cost=0.05, loyalty=0.3),
            prior_for_strangers=True,
        ),
    },
}
