"""The settings that are chosen by hand, and the presets. docs/method.md gives their reasons."""

from dataclasses import dataclass, field, replace

from lexpact.kinds import KindName
from lexpact.model.descent import UpdateConfig
from lexpact.model.search import Search


@dataclass(frozen=True)
class RerankConfig:
    """How Speak picks among the beam's hypotheses. Costs and gains are in nats."""

    # The imagined partner's weights: for the lexicon's fit, for shared words, and for a name.
    lexicon: float = 0.5
    words: float = 0.0
    name: float = 0.0
    candidates: int = 24
    rivals: int = 7  # the most alike objects that it weighs
    noun_phrases: bool = False  # whether it says only those
    fluency: float = 0.0  # for each nat of the beam's score
    truth: float = 0.0  # for each nat of the lexicon's fit, up to 4
    brevity: float = 0.0  # against each word past two, once there is a pact
    clarity: float = 0.0  # for a name that would work without the pact
    loyalty: float = 0.0  # for keeping to a pact
    repetition: float = 0.0  # against repeating a miss
    # These steer the beam.
    rival_offset: float = 0.0  # how far the target is moved away from its rivals
    pact_token_bonus: float = 0.0
    miss_penalty: float = 0.0


@dataclass(frozen=True)
class KindConfig:
    """How one kind of object is handled. The defaults are the paper's."""

    decoder_only: bool = True  # whether Eq. 3 ranks the objects, and not the scorer
    update: UpdateConfig = field(default_factory=UpdateConfig)
    sub_phrases: bool = True
    short_names: bool = False  # learn the phrases that are names, and the most telling one best
    wary: bool = False  # neither learn nor rehearse a name that memory gives to another object
    search: Search = field(default_factory=Search)
    rerank: RerankConfig | None = None  # without one, Speak says the beam's best

    @property
    def learning(self) -> tuple[object, ...]:
        """The settings that a session's state depends on."""
        return self.update, self.sub_phrases, self.short_names, self.wary


Preset = dict[KindName, KindConfig]

# Rehearsing the prior's captions makes an object that nobody has described yet repel new words.
_SMALL_UPDATE = UpdateConfig(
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
    "paper": {KindName.PHOTO: KindConfig(), KindName.COLOR: KindConfig()},
    "default": {
        KindName.PHOTO: KindConfig(
            decoder_only=False,
            update=_SMALL_UPDATE,
            search=Search(shortlist=192, margin=6.0, horizon=1),
            short_names=True,
            wary=True,
            rerank=RerankConfig(
                words=8.0,
                name=6.0,
                candidates=50,
                rivals=63,
                noun_phrases=True,
                fluency=0.02,
                truth=0.06,
                brevity=0.12,
                clarity=0.25,
                loyalty=0.5,
                repetition=1.0,
                rival_offset=1.0,
                pact_token_bonus=2.0,
                miss_penalty=1.5,
            ),
        ),
        KindName.COLOR: KindConfig(
            decoder_only=False,
            wary=True,
            update=replace(_SMALL_UPDATE, learning_rate=0.2, rehearsed=8, kl_objects=16),
            rerank=RerankConfig(
                0.75, 2.5, 2.5, fluency=0.05, loyalty=0.3, repetition=1.0, pact_token_bonus=2.0
            ),
        ),
    },
}
