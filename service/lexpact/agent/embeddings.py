"""The vectors that one partner's memory keeps, each under a number."""

from collections.abc import Sequence

import numpy as np
import torch

from lexpact.perception.lexicon import Lexicon

_INDEX_BYTES_PER_ROW = 120
_OPEN_TEXTS = 4  # the latest that were heard; their feedback may be about to come


class Table:
    """Keeps each distinct vector once, in half precision."""

    def __init__(self, saved: torch.Tensor | None = None) -> None:
        self._rows = np.empty((0, 0), np.float16) if saved is None else saved.numpy().copy()
        self._count = len(self._rows)
        self._numbers = {hash(row.tobytes()): number for number, row in enumerate(self._rows)}

    @property
    def size_bytes(self) -> int:
        return self._rows.nbytes + _INDEX_BYTES_PER_ROW * self._count

    def add(self, vector: torch.Tensor) -> int:
        row = vector.half().cpu().numpy()
        number = self._numbers.setdefault(hash(row.tobytes()), self._count)
        if number == self._count:
            if number == len(self._rows):
                self._rows = np.resize(self._rows, (number + number // 4 + 4, len(row)))
            self._rows[number] = row
            self._count += 1
        return number

    def take(self, numbers: Sequence[int] | np.ndarray) -> torch.Tensor:
        return torch.from_numpy(self._rows.take(numbers, axis=0)).float()

    def saved(self) -> torch.Tensor:
        return torch.from_numpy(self._rows[: self._count])


class TextEmbeddings:
    """Kept because the text tower is slow."""

    def __init__(self, lexicon: Lexicon, table: Table, numbers: dict[str, int]) -> None:
        self._lexicon, self._table, self._kept = lexicon, table, numbers
        self._open: dict[str, torch.Tensor] = {}
        self.lender: TextEmbeddings | None = None  # of the state that a replay is replacing

    def exact(self, text: str) -> torch.Tensor:
        """(1, dimensions)"""
        if text in self._kept:
            return self._table.take([self._kept[text]])
        if text not in self._open:
            self._open = dict(list(self._open.items())[1 - _OPEN_TEXTS :])
            lent = self.lender.exact(text)[0] if self.lender else self._lexicon.embed(text)
            self._open[text] = lent.half()
        return self._open[text][None].float()

    def guessed(self, texts: Sequence[str]) -> torch.Tensor:
        """Quick, and exact only for the texts that are kept."""
        guesses = self._lexicon.guess(texts)
        if known := {row: self._kept[text] for row, text in enumerate(texts) if text in self._kept}:
            guesses[list(known)] = self._table.take(list(known.values()))
        return guesses

    def keep(self, text: str) -> None:
        if text not in self._kept:
            self._kept[text] = self._table.add(self.exact(text)[0])
            del self._open[text]
