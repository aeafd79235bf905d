"""An LSTM that sees the object at every step, as a pure function of weights and a delta."""

from collections.abc import Mapping, Sequence

import torch
from torch.nn import functional

from lexpact.model.packing import Packed, Tokens, pack

Weights = dict[str, torch.Tensor]
State = tuple[torch.Tensor, torch.Tensor]  # hidden and cell, each (batch, hidden)

_MATRICES = ("input", "look", "recurrent", "output")
_POSITIONS_AT_ONCE = 4096  # bounds the logits' memory for long texts in large contexts


def random_weights(vocabulary: int, embedding: int, features: int, hidden: int) -> Weights:
    def matrix(rows: int, columns: int) -> torch.Tensor:
        return torch.randn(rows, columns) * 0.5 / columns**0.5

    return {
        "embedding": torch.randn(vocabulary, embedding) * 0.5,
        "input": matrix(4 * hidden, embedding),
        "look": matrix(4 * hidden, features),
        "recurrent": matrix(4 * hidden, hidden),
        "gate_bias": torch.zeros(4 * hidden),
        "output": matrix(vocabulary, hidden),
        "output_bias": torch.zeros(vocabulary),
    }


def zero_delta(shared: Weights, rank: int | None) -> Weights:
    """A delta that changes nothing: dense, or `up @ down` of this rank for each matrix."""
    if rank is None:
        return {name: torch.zeros_like(weight) for name, weight in shared.items()}
    generator = torch.Generator().manual_seed(0)
    delta = {}
    for name in _MATRICES:
        rows, columns = shared[name].shape
        down = torch.randn(rank, columns, generator=generator) / columns**0.5
        delta[f"{name}.down"] = down.to(shared[name])
        delta[f"{name}.up"] = shared[name].new_zeros(rows, rank)
    return delta


class Decoder:
    def __init__(self, shared: Weights, delta: Mapping[str, torch.Tensor] | None = None) -> None:
        self._delta = delta or {}
        self._weights = {
            name: weight + self._delta[name] if name in self._delta else weight
            for name, weight in shared.items()
        }
        self.device = shared["embedding"].device

    def look_gates(self, features: torch.Tensor) -> torch.Tensor:
        return self._project("look", features, self._weights["gate_bias"])

    def token_gates(self, tokens: torch.Tensor) -> torch.Tensor:
        return self._project("input", functional.embedding(tokens, self._weights["embedding"]))

    def step(self, gates: torch.Tensor, state: State | None) -> State:
        """Advance on the sum of look and token gates. None is the all-zero first state."""
        if state is not None:
            gates = self._project("recurrent", state[0], gates)
        admit, keep, candidate, emit = gates.chunk(4, dim=-1)
        cell = admit.sigmoid() * candidate.tanh()
        if state is not None:
            cell = torch.addcmul(cell, keep.sigmoid(), state[1])
        return emit.sigmoid() * cell.tanh(), cell

    def next_log_probs(
        self, hidden: torch.Tensor, bias: torch.Tensor | None = None
    ) -> torch.Tensor:
        own = self._weights["output_bias"]
        return self._project("output", hidden, own if bias is None else own + bias).log_softmax(-1)

    def hidden_states(self, features: torch.Tensor, packed: Packed) -> torch.Tensor:
        """(sequences, features) -> (positions, hidden), in the packed order."""
        looks = self.look_gates(features.index_select(0, packed.order))
        tokens = self.token_gates(packed.distinct_inputs).index_select(0, packed.inputs)
        state: State | None = None
        steps = []
        for gates in tokens.split(packed.step_sizes):
            size = len(gates)
            state = self.step(gates + looks[:size], state and (state[0][:size], state[1][:size]))
            steps.append(state[0])
        return torch.cat(steps)

    def log_likelihoods(self, utterances: Sequence[Tokens], features: torch.Tensor) -> torch.Tensor:
        """Eq. 2, log P(utterance | object), for every pair: (utterances, objects)."""
        repeated = [tokens for tokens in utterances for _ in features]
        totals = self.paired_log_likelihoods(repeated, features.repeat(len(utterances), 1))
        return totals.view(len(utterances), len(features))

    def paired_log_likelihoods(
        self, utterances: Sequence[Tokens], features: torch.Tensor
    ) -> torch.Tensor:
        """Each utterance given its own object: (utterances,)."""
        packed = pack(utterances, self.device)
        hidden = self.hidden_states(features, packed)
        parts = zip(
            hidden.split(_POSITIONS_AT_ONCE), packed.targets.split(_POSITIONS_AT_ONCE), strict=True
        )
        chosen = [self.next_log_probs(part).gather(1, said[:, None]) for part, said in parts]
        return packed.totals(torch.cat(chosen)[:, 0])

    def _project(
        self, name: str, values: torch.Tensor, addend: torch.Tensor | None = None
    ) -> torch.Tensor:
        weight = self._weights[name].T
        result = values @ weight if addend is None else torch.addmm(addend, values, weight)
        if f"{name}.up" not in self._delta:
            return result
        narrow = values @ self._delta[f"{name}.down"].T
        return torch.addmm(result, narrow, self._delta[f"{name}.up"].T)
