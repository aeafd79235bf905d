"""Finds what the decoder would say."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from lexpact.model.decoder import Decoder, State
from lexpact.model.packing import BOUNDARY, Tokens

_CACHE_SHARE = 0.5


@dataclass(frozen=True)
class Search:
    width: int = 50
    length_exponent: float = 0.2  # at 0.6, a learnt name often loses to the full caption
    max_tokens: int = 32

    def penalty(self, tokens: int) -> float:
        """What an utterance's log-probability is divided by, so that it isn't short by default."""
        return ((5 + tokens) / 6) ** self.length_exponent


@dataclass(frozen=True)
class Hypothesis:
    tokens: Tokens
    score: float  # log-probability over the length penalty


@torch.no_grad()
def beam_search(
    decoder: Decoder,
    features: torch.Tensor,  # (features,)
    search: Search,
    count: int,
    once_only: torch.Tensor,  # (vocabulary,) true for tokens that an utterance may not repeat
    bias: torch.Tensor | None = None,  # (vocabulary,) added to the logits
    cached: Sequence[Tokens] = (),  # utterances that get a share of each step's probability
) -> list[Hypothesis]:
    """The `count` best non-empty utterances, best first.

    Every prefix in the beam is also scored as a finished utterance, so a search always ends one.
    """
    look = decoder.look_gates(features[None])
    prefixes = torch.full((1, 1), BOUNDARY, device=decoder.device)  # (beam, length)
    totals = features.new_zeros(1)  # (beam,), best first
    state: State | None = None
    best: list[Hypothesis] = []
    largest_penalty = search.penalty(search.max_tokens)
    for length in range(search.max_tokens + 1):
        state = decoder.step(decoder.token_gates(prefixes[:, -1]) + look, state)
        log_probs = decoder.next_log_probs(state[0], bias)  # (beam, vocabulary)
        extended = totals[:, None] + _with_cache(log_probs, prefixes, cached)
        if length > 0:
            scores = (extended[:, BOUNDARY] / search.penalty(length)).tolist()
            best += map(Hypothesis, map(tuple, prefixes[:, 1:].tolist()), scores)
            best = sorted(best, key=lambda hypothesis: -hypothesis.score)[:count]
        extended.scatter_(1, prefixes * once_only[prefixes], -torch.inf)  # and BOUNDARY, which is 0
        totals, chosen = extended.flatten().topk(min(search.width, extended.numel()))
        # A total only falls as its prefix grows, so those below this line can't make the list.
        line = best[-1].score * largest_penalty if len(best) == count else -torch.inf
        alive = int((totals > line).sum())
        if alive == 0:
            break
        totals, chosen = totals[:alive], chosen[:alive]
        parents, tokens = chosen // len(once_only), chosen % len(once_only)
        prefixes = torch.cat([prefixes[parents], tokens[:, None]], dim=1)
        state = state[0][parents], state[1][parents]
    return best


def _with_cache(
    log_probs: torch.Tensor, prefixes: torch.Tensor, cached: Sequence[Tokens]
) -> torch.Tensor:
    """A cache language model: a few steps of learning can't yet spell a word like "blørp"."""
    length = prefixes.shape[1] - 1
    if not (open_ones := [[BOUNDARY, *t, BOUNDARY] for t in cached if len(t) >= length]):
        return log_probs
    known = prefixes.new_tensor([tokens[: length + 2] for tokens in open_ones])
    on_track = (prefixes[:, None] == known[:, :-1]).all(2).to(log_probs)  # (beam, cached)
    shares = _CACHE_SHARE * on_track / on_track.sum(1, keepdim=True).clamp(min=1)
    cache = torch.zeros_like(log_probs).index_add_(1, known[:, -1], shares)
    return torch.logaddexp(log_probs + (1 - shares.sum(1, keepdim=True)).log(), cache.log())


@torch.no_grad()
def greedy_captions(decoder: Decoder, features: torch.Tensor, max_tokens: int = 20) -> list[Tokens]:
    """For each of (objects, features), the likeliest token at every step."""
    looks = decoder.look_gates(features)
    steps = [torch.full((len(features),), BOUNDARY, device=decoder.device)]
    ended = torch.zeros_like(steps[0], dtype=torch.bool)
    state: State | None = None
    while len(steps) <= max_tokens and not ended.all():
        state = decoder.step(decoder.token_gates(steps[-1]) + looks, state)
        steps.append(decoder.next_log_probs(state[0]).argmax(-1))
        ended |= steps[-1] == BOUNDARY
    rows = [[*row[1:], BOUNDARY] for row in torch.stack(steps, dim=1).tolist()]
    return [tuple(row[: row.index(BOUNDARY)]) for row in rows]
