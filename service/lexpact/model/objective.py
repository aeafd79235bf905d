"""The four terms of the update's loss, computed in one pass through the decoder."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch

from lexpact.model.decoder import Decoder
from lexpact.model.packing import Tokens, pack
from lexpact.model.prior import Prior


@dataclass(frozen=True, eq=False)
class Example:
    """A phrase in its context. The partner meant one of the first `possible` objects."""

    tokens: Tokens
    features: torch.Tensor  # (objects, features)
    possible: int = 1  # above 1 there is no known target, and so no speaker term


class Terms(NamedTuple):
    """Each is summed over tokens and averaged over its batch; lower is better."""

    speaker: torch.Tensor  # Eq. 2
    listener: torch.Tensor  # Eq. 3
    kl: torch.Tensor  # Eq. 4
    rehearsal: torch.Tensor  # Eq. 2 + Eq. 3 on earlier trials


def loss_terms(
    decoder: Decoder,
    prior: Prior,
    fresh: Sequence[Example],
    rehearsed: Sequence[Example],
    pool_picks: Sequence[int],
) -> Terms:
    # Batches are drawn with replacement from few phrases, so each distinct one is decoded once.
    examples = list(dict.fromkeys([*fresh, *rehearsed]))
    sequences = [example.tokens for example in examples for _ in example.features]
    said = sum(len(tokens) + 1 for tokens in sequences)
    packed = pack(sequences + [prior.pool_captions[i] for i in pool_picks], decoder.device)
    features = [example.features for example in examples] + [prior.pool_features[list(pool_picks)]]
    hidden = decoder.hidden_states(torch.cat(features), packed).index_select(0, packed.by_sequence)

    reference = prior.pool_log_probs(pool_picks)
    adapted = decoder.next_log_probs(hidden[said:])
    kl = torch.dot(reference.exp().flatten(), (reference - adapted).flatten()) / len(pool_picks)

    places = packed.by_sequence[:said]
    chosen = decoder.next_log_probs(hidden[:said]).gather(1, packed.targets[places, None])[:, 0]
    totals = chosen.new_zeros(len(sequences)).index_add(0, packed.owners[places], chosen)
    contexts = totals.split([len(example.features) for example in examples])
    losses = torch.stack(list(map(_example_losses, examples, contexts)))  # (examples, 2)

    def mean_over(batch: Sequence[Example]) -> torch.Tensor:
        counts = Counter(batch)
        return losses.new_tensor([counts[e] / max(len(batch), 1) for e in examples]) @ losses

    speaker, listener = mean_over(fresh)
    return Terms(speaker, listener, kl, mean_over(rehearsed).sum())


def _example_losses(example: Example, log_likelihoods: torch.Tensor) -> torch.Tensor:
    meant = log_likelihoods[: example.possible].logsumexp(0)
    speaker = -meant if example.possible == 1 else torch.zeros_like(meant)
    return torch.stack([speaker, log_likelihoods.logsumexp(0) - meant])
