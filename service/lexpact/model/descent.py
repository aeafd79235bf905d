"""One step of Algorithm 1, whichever weights it moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch.optim.adam import adam

from lexpact.model.decoder import Weights
from lexpact.model.objective import Example, Terms


@dataclass(frozen=True)
class UpdateConfig:
    """The defaults are the paper's, with the numbers of its Appendix B."""

    dense: bool = True  # whether every weight adapts, or only the output rows of the tokens used
    steps: int = 6
    learning_rate: float = 0.0005
    batch: int = 8
    rehearsed: int = 8
    kl_objects: int = 50
    rivals: int = 7  # the distractors in an example, at most
    prior_captions: bool = True  # whether rehearsal includes what the prior says of the context
    speaker: float = 1.0
    listener: float = 0.1
    kl: float = 0.5
    rehearsal: float = 0.3
    epsilon: float = 1e-8  # Adam's; a weight with a smaller gradient hardly moves

    @property
    def rehearsals(self) -> int:
        """A dense update draws anew for each step."""
        return self.rehearsed * (self.steps if self.dense else 1)


class Task(NamedTuple):
    """A session's delta is to learn `trial`."""

    delta: Weights  # empty before the first
    trial: Sequence[Example]
    rehearsed: Sequence[Example]  # drawn from earlier trials: none, or `UpdateConfig.rehearsals`
    seed: int


class Descent:
    """A fresh Adam. Unlike the one in torch.optim, it traces along with the loss."""

    def __init__(self, moving: list[torch.Tensor], update: UpdateConfig) -> None:
        self._moving, self._update = [tensor.requires_grad_() for tensor in moving], update
        self._means = [torch.zeros_like(tensor) for tensor in moving]
        self._squares = [torch.zeros_like(tensor) for tensor in moving]
        self._steps = [tensor.new_zeros(()) for tensor in moving]

    def step(self, terms: Terms) -> None:
        update = self._update
        losses = (
            update.speaker * terms.speaker
            + update.listener * terms.listener
            + update.kl * terms.kl
            + update.rehearsal * terms.rehearsal
        )
        # The fused kernel takes a gradient to lie in memory as its weight does.
        gradients = [part.contiguous() for part in torch.autograd.grad(losses.sum(), self._moving)]
        with torch.no_grad():
            adam(
                self._moving, gradients, self._means, self._squares, [], self._steps,
                fused=not torch.compiler.is_compiling(),  # the compiler does its own fusing
                amsgrad=False, beta1=0.9, beta2=0.999, lr=update.learning_rate,
                weight_decay=0, eps=update.epsilon, maximize=False,
            )  # fmt: skip
