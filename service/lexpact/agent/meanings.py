"""One partner's texts as vectors, kept because the text tower is slow."""

from collections.abc import Sequence

import torch

from lexpact.agent.kind import Lexicon


class Meanings:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._kept: dict[str, torch.Tensor] = {}
        self._last: dict[str, torch.Tensor] = {}  # its feedback may be about to come
        self._restored: list[torch.Tensor] = []
        self.size_bytes = 0

    def of(self, text: str) -> torch.Tensor:
        if text in self._kept:
            return self._kept[text]
        if text not in self._last:
            self._last = {text: self._lexicon.meaning(text).half()}
        return self._last[text]

    def guessed(self, texts: Sequence[str]) -> torch.Tensor:
        """Quick, and exact only for the texts that are kept."""
        guesses = self._lexicon.guessed_meanings(texts)
        pairs = zip(texts, guesses, strict=True)
        return torch.stack([self._kept.get(text, guess).float() for text, guess in pairs])

    def keep(self, text: str) -> torch.Tensor:
        if text not in self._kept:
            self._kept[text] = self._restored.pop() if self._restored else self.of(text)
            self.size_bytes += self._kept[text].nbytes
        return self._kept[text]

    def saved(self) -> torch.Tensor:
        return torch.stack(list(self._kept.values())) if self._kept else torch.empty(0)

    def restore(self, saved: torch.Tensor) -> None:
        """The same texts must then be kept again, in the same order."""
        self._restored = list(saved.flip(0))
