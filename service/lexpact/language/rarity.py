"""How much each word of a text can say about what is meant."""

import zlib
from functools import lru_cache

import torch
from torch.nn import functional

_COMMONEST = 7.8  # just above "the" on the Zipf scale, where an unknown word is 0
_UNKNOWN = 2.0
_BUCKETS = 512


def word_rarities(text: str) -> dict[str, float]:
    """For plain text. Squared, so that "the" and "with" hardly dilute a name."""
    text = text.casefold()  # "STRASSE" is "Straße"
    return {word: (_COMMONEST - frequency(word)) ** 2 for word in text.split()}


@lru_cache(4096)
def frequency(word: str) -> float:
    """In English, on the Zipf scale."""
    from wordfreq import zipf_frequency  # here, so that the decoder alone runs without it

    return zipf_frequency(word, "en")


def is_unknown(text: str) -> bool:
    """Whether it has a word that English hardly uses."""
    return max(word_rarities(text).values()) > (_COMMONEST - _UNKNOWN) ** 2


def word_bag(text: str) -> torch.Tensor:
    """A unit vector whose cosines tell how many rare words two texts share."""
    bag = torch.zeros(_BUCKETS)
    for word, rarity in word_rarities(text).items():
        digest = zlib.crc32(word.encode())
        bag[digest % _BUCKETS] += rarity**0.5
    return functional.normalize(bag, dim=0)
