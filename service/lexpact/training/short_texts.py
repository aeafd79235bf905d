"""Picks the words and phrases that a speaker ends up with, which captions alone don't teach."""

import random
from collections import Counter
from collections.abc import Sequence

from lexpact.language.phrases import PhraseParser

_WORDS_SHARE = 0.4


def short_texts(captions: Sequence[str], count: int, parser: PhraseParser) -> list[str]:
    """The commonest words, then distinct noun phrases from captions drawn at random."""
    words = Counter(word for caption in captions for word in caption.split())
    texts = dict.fromkeys(word for word, _ in words.most_common(int(count * _WORDS_SHARE)))
    for caption in random.Random(1).sample(captions, len(captions)):
        if len(texts) >= count:
            break
        texts |= dict.fromkeys(parser.sub_phrases(caption)[1:])
    return list(texts)[:count]
