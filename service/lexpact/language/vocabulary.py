"""Byte-level BPE, so that any word in any script can be spelt."""

from collections.abc import Iterable, Sequence
from typing import Self

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from lexpact.limits import abridged

# Token 0, which opens and closes an utterance. `plain` never lets its NUL through.
_BOUNDARY_PIECE = "\0"
_MOST_TOKENS = 128  # about 90 English words; 1,000 Chinese characters would make 3,000
_REPEATABLE = frozenset({"the", "and"})


class Vocabulary:
    """Takes and gives `plain` text."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(Tokenizer.from_str(text))

    @classmethod
    def train(cls, texts: Iterable[str], size: int) -> Self:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
        tokenizer.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            vocab_size=size,
            special_tokens=[_BOUNDARY_PIECE],
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False,
        )
        tokenizer.train_from_iterator(texts, trainer)
        return cls(tokenizer)

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size()

    def to_json(self) -> str:
        return self._tokenizer.to_str()

    def encode(self, text: str) -> tuple[int, ...]:
        """Of a very long text, its start and its end."""
        return tuple(abridged(self._tokenizer.encode(text).ids, _MOST_TOKENS))

    def decode(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(list(tokens)).strip()

    def is_ordinary(self, text: str) -> bool:
        """Whether each word has a token of its own."""
        return len(self.encode(text)) == len(text.split())

    def word_openers(self) -> list[bool]:
        """For each token, whether it opens a content word. Saying one twice is a stutter."""
        pieces = self._tokenizer.decode_batch([[token] for token in range(len(self))])
        return [
            piece.startswith(" ") and len(piece) > 3 and piece[1:] not in _REPEATABLE
            for piece in pieces
        ]
