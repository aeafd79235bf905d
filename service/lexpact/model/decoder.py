"""An LSTM that sees the object at every step, as a pure function of its weights."""

from collections.abc import Sequence

import torch
from torch.nn import functional

from lexpact.model.packing import Packed, Tokens, pack

Weights = dict[str, torch.Tensor]
State = tuple[torch.Tensor, torch.Tensor]  # hidden and cell, each (batch, hidden)

_POSITIONS_AT_ONCE = 1024  # bounds the logits' memory for long texts in large contexts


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


class Decoder:
    """Besides those of `random_weights`, the weights may have:

    `token_gates`, the embedding times the input matrix, while neither changes;
    `rows`, to add to the output matrix's rows for `tokens`.
    """

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.device = weights["embedding"].device

    def look_gates(self, features: torch.Tensor) -> torch.Tensor:
        return functional.linear(features, self.weights["look"], self.weights["gate_bias"])

    def token_gates(self, tokens: torch.Tensor) -> torch.Tensor:
        if "token_gates" in self.weights:
            return self.weights["token_gates"].index_select(0, tokens)
        embedded = functional.embedding(tokens, self.weights["embedding"])
        return functional.linear(embedded, self.weights["input"])

    def step(
        self, gates: torch.Tensor, state: State | None, parents: torch.Tensor | None = None
    ) -> State:
        """Advance on the sum of look and token gates. None is the all-zero first state.

        With `parents`, that is the row of the state which each row of the gates continues.
        """
        if state is not None:
            carried, kept = functional.linear(state[0], self.weights["recurrent"]), state[1]
            if parents is not None:
                carried, kept = carried.index_select(0, parents), kept.index_select(0, parents)
            gates = gates + carried
        input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=-1)
        cell = input_gate.sigmoid() * _tanh(candidate)
        if state is not None:
            cell = torch.addcmul(cell, forget_gate.sigmoid(), kept)
        return output_gate.sigmoid() * _tanh(cell), cell

    def shared_logits(self, hidden: torch.Tensor) -> torch.Tensor:
        return functional.linear(hidden, self.weights["output"], self.weights["output_bias"])

    def add_rows(self, logits: torch.Tensor, hidden: torch.Tensor) -> torch.Tensor:
        """Changes `logits` in place."""
        if "rows" not in self.weights:
            return logits
        places = self.weights["tokens"].expand(len(hidden), -1)
        return logits.scatter_add_(1, places, functional.linear(hidden, self.weights["rows"]))

    def next_log_probs(self, hidden: torch.Tensor) -> torch.Tensor:
        return self.add_rows(self.shared_logits(hidden), hidden).log_softmax(-1, torch.float32)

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
        repeated = [tokens for tokens in utterances for _ in range(len(features))]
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


def _tanh(values: torch.Tensor) -> torch.Tensor:
    """Torch's own takes twice as long on a CPU, but is the precise one in bfloat16."""
    return (2 * values).sigmoid().mul(2).sub_(1) if values.dtype == torch.float32 else values.tanh()
