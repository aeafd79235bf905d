"""Literal and pragmatic speakers and listeners.

Every matrix is (..., utterances, meanings), in log space, with any leading batch dimensions. A
listener is normalized over meanings, and a speaker over utterances. An utterance that is true of
nothing, or a meaning of which nothing is true, has probability zero throughout.
"""

from dataclasses import dataclass
from typing import Self

import torch

UTTERANCES, MEANINGS = -2, -1


def log_sum(logs: torch.Tensor, dim: int) -> torch.Tensor:
    """logsumexp that keeps `dim`, and whose gradient stays finite where all are -inf."""
    empty = logs.isneginf().all(dim, keepdim=True)
    return logs.masked_fill(empty, 0).logsumexp(dim, keepdim=True).masked_fill(empty, -torch.inf)


def normalize(logs: torch.Tensor, dim: int) -> torch.Tensor:
    return logs - log_sum(logs, dim).nan_to_num(neginf=0)


@dataclass(frozen=True)
class Game:
    lexicon: torch.Tensor  # (..., utterances, meanings) log L(u, m); -inf where false or masked
    costs: torch.Tensor  # (..., utterances, 1)
    prior: torch.Tensor  # (..., 1, meanings) log P(m)

    @classmethod
    def of(
        cls,
        log_lexicon: torch.Tensor,
        costs: torch.Tensor | None = None,  # (..., utterances)
        log_prior: torch.Tensor | None = None,  # (..., meanings), uniform if None
        utterance_mask: torch.Tensor | None = None,  # (..., utterances), false for padding
        meaning_mask: torch.Tensor | None = None,  # (..., meanings), false for padding
    ) -> Self:
        if costs is None:
            costs = log_lexicon.new_zeros(log_lexicon.shape[UTTERANCES])
        if log_prior is None:
            log_prior = log_lexicon.new_zeros(log_lexicon.shape[MEANINGS])
        if utterance_mask is not None:
            log_lexicon = torch.where(utterance_mask[..., :, None], log_lexicon, -torch.inf)
        if meaning_mask is not None:
            log_lexicon = torch.where(meaning_mask[..., None, :], log_lexicon, -torch.inf)
            log_prior = torch.where(meaning_mask, log_prior, -torch.inf)
        return cls(log_lexicon, costs[..., :, None], normalize(log_prior[..., None, :], MEANINGS))


def literal_listener(game: Game) -> torch.Tensor:
    """l0(m|u) ∝ L(u, m) P(m)"""
    return normalize(game.lexicon + game.prior, MEANINGS)


def literal_speaker(game: Game) -> torch.Tensor:
    """s0(u|m) ∝ L(u, m) exp(-κ(u))"""
    return normalize(game.lexicon - game.costs, UTTERANCES)


def pragmatic_listener(game: Game, speaker: torch.Tensor) -> torch.Tensor:
    """l(m|u) ∝ s(u|m) P(m)"""
    return normalize(speaker + game.prior, MEANINGS)


def pragmatic_speaker(
    game: Game, listener: torch.Tensor, alpha: float, marginal: torch.Tensor | float = 0.0
) -> torch.Tensor:
    """s(u|m) ∝ exp(α (log l(m|u) - κ(u))), times the utterance's marginal if its log is given."""
    utility = listener - game.costs
    # With α = 0, the product for a false utterance would be NaN.
    weighted = (alpha * utility).masked_fill(utility.isneginf(), -torch.inf)
    return normalize(weighted + marginal, UTTERANCES)


def utterance_marginal(game: Game, speaker: torch.Tensor) -> torch.Tensor:
    """log of the sum over m of s(u|m) P(m): (..., utterances, 1)"""
    return log_sum(speaker + game.prior, MEANINGS)
