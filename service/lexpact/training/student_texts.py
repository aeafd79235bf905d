"""Picks the texts that the text tower encodes, for a student to guess all others from."""

import random
from collections import Counter
from collections.abc import Sequence

from lexpact.language.phrases import PhraseParser
from lexpact.language.vocabulary import Vocabulary
from lexpact.training.glossary import look_phrases, prompt
from lexpact.training.things import Things, sample_phrases

_WORDS_SHARE = 0.4
_VOCABULARY, _WITH_THINGS = 4096, 6144
_NOUN_COUNT = 20  # about how often a word must come to get a token of its own


def vocabulary_of(captions: Sequence[str], things: Things | None) -> Vocabulary:
    if things is None:
        return Vocabulary.train(captions, _VOCABULARY)
    said = [text for each in things.expressions for text in each]
    named = (things.nouns + look_phrases()) * _NOUN_COUNT
    return Vocabulary.train([*captions, *said, *named], _WITH_THINGS)


def student_texts(captions: Sequence[str], count: int, things: Things | None) -> list[str]:
    """`count` captions, and then the short texts that a speaker ends up with."""
    whole = random.Random(0).sample(captions, len(captions))[:count]
    texts = whole + _short_texts(captions, count * 3 // 8)
    if things:
        said = sorted({text for each in things.expressions for text in each})
        texts += random.Random(0).sample(said, min(count // 4, len(said)))
        texts += [*map(prompt, things.nouns + look_phrases()), *sample_phrases(things)]
    return list(dict.fromkeys(texts))


def _short_texts(captions: Sequence[str], count: int) -> list[str]:
    """The commonest words, then distinct noun phrases from captions drawn at random."""
    words, parser = Counter(w for caption in captions for w in caption.split()), PhraseParser()
    texts = dict.fromkeys(word for word, _ in words.most_common(int(count * _WORDS_SHARE)))
    for caption in random.Random(1).sample(captions, len(captions)):
        if len(texts) >= count:
            break
        texts |= dict.fromkeys(parser.sub_phrases(caption)[1:])
    return list(texts)[:count]
