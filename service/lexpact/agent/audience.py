"""How the partner would take what the agent might say about one target."""

import torch

from lexpact.agent.common_ground import CommonGround
from lexpact.agent.evidence import Evidence
from lexpact.language.names import is_chat, is_name
from lexpact.language.rarity import is_unknown, overlap, word_rarities
from lexpact.pragmatics import rsa

_TOSS_UP = 0.2  # nats
_TAUGHT_NATS = 3.0  # a taught name was made among no objects, so all are newcomers to it


class Audience:
    def __init__(self, ground: CommonGround) -> None:
        self._ground, self._adapted, self._context = ground, ground.adapted, ground.context
        self._choice, self._views = ground.choice, ground.adapted.pacts.views
        # For each text: the partner's scores of the objects, and how it echoes their mentions.
        self._heard: dict[str, tuple[torch.Tensor, torch.Tensor]] = {}

    def ranked(self, scored: dict[str, float], longer_than: str = "") -> list[str]:
        """By an RSA speaker, given the beam's scores."""
        texts = self._eligible(
            list(scored), self._ground.missed[-1].text if self._ground.missed else longer_than
        )
        if not texts:
            return []
        choice, evidence = self._choice, self._evidence(texts)
        lengths = torch.tensor([len(text.split()) for text in texts])
        costs = (
            -choice.fluency * torch.tensor([scored[text] for text in texts])
            - choice.truth * evidence["lexicon"][:, 0].clamp(max=choice.true_enough)
            + choice.repetition * torch.tensor([self._repetition(text) for text in texts])
        )
        if self._ground.pact and not self._ground.missed and not longer_than:
            afresh = (evidence["lexicon"] / 2).log_softmax(1)[:, 0].clamp(min=-2)
            costs += choice.brevity * (lengths - 2).clamp(min=0) - choice.clarity * afresh
            costs -= choice.loyalty * self._loyalty(texts, evidence)
        game = rsa.Game.of(self._hear(texts, evidence), costs)
        speaker = rsa.pragmatic_speaker(game, rsa.literal_listener(game), alpha=1.0)
        return [texts[row] for row in speaker[:, 0].argsort(descending=True, stable=True).tolist()]

    def chance(self, text: str) -> float:
        return self._heard[text][0].softmax(0)[0].item()

    def confusable(self, text: str) -> list[int]:
        """The other objects that the text fits as well, and twins that no pact tells apart."""
        if text not in self._heard:
            self._hear([text], self._evidence([text]))
        scores, echo = self._heard[text]
        twins = self._views.twins(self._context, 0) & (echo[0] - echo < _TOSS_UP)
        close = (twins | (scores[0] - scores < _TOSS_UP)).tolist()
        return sorted(
            row for row, flag in zip(self._ground.rows[1:], close[1:], strict=True) if flag
        )

    def _eligible(self, texts: list[str], longer_than: str) -> list[str]:
        """Each rule gives way if no text meets it."""
        taught = {mention.text for mention in self._ground.pact if not is_chat(mention.text)}
        taught |= set(self._ground.coinages)
        known = {word for mention in self._ground.pact for word in mention.words}
        for rule in (
            lambda text: not any(map(is_unknown, set(text.casefold().split()) - known)),
            lambda text: text not in self._ground.failed,
            lambda text: not self._choice.noun_phrases or text in taught or is_name(text),
            lambda text: len(text.split()) > len(longer_than.split()),
        ):
            texts = list(filter(rule, texts)) or texts
        return texts

    def _evidence(self, texts: list[str]) -> Evidence:
        return Evidence.guessed(self._adapted, texts, self._context)

    def _hear(self, texts: list[str], evidence: Evidence) -> torch.Tensor:
        scores = evidence.blended(self._choice.listener)
        if self._ground.pact:
            # A pact holds against the objects that it was made among. A newcomer that its words
            # fit is as likely a pick as if there were none.
            beside = self._views.seen_beside(self._context, [m.view for m in self._ground.pact])
            beside[0] = 1
            pact = scores - self._choice.listener["lexicon"] * evidence["lexicon"]
            # Any photo may seem to fit a word that the prior doesn't know.
            ordinary = torch.tensor([[self._adapted.kind.is_ordinary(text)] for text in texts])
            doubt = torch.where(ordinary, 2.5, -2.5) - _TAUGHT_NATS * evidence["taught"][:, :1]
            fits = ((evidence["lexicon"] + doubt) / 2).clamp(0, 1)
            fits *= torch.tensor([[not is_unknown(text)] for text in texts])
            scores += (pact[:, :1] - pact).clamp(min=0) * (1 - beside) * fits
        self._heard |= dict(zip(texts, zip(scores, evidence["echo"], strict=True), strict=True))
        return scores

    def _loyalty(self, texts: list[str], evidence: Evidence) -> torch.Tensor:
        """Whether each text keeps to the pact's words, and is a phrase of its last mention."""
        phrases = self._ground.names(self._ground.pact[-1])
        whole = torch.tensor([text in phrases for text in texts])
        return evidence.blended({"words": 1.0, "name": 1.0, "taught": 1.0})[:, 0] + whole / 2

    def _repetition(self, text: str) -> float:
        missed = (word_rarities(miss.text) for miss in self._ground.missed)
        return max((overlap(word_rarities(text), words) for words in missed), default=0.0)
