"""How much each word of a text can say about what is meant."""

_COMMONEST = 7.8  # just above "the" on the Zipf scale, where an unknown word is 0


def word_rarities(text: str) -> dict[str, float]:
    """For plain text. Squared, so that "could you get me" hardly dilutes a name."""
    from wordfreq import zipf_frequency  # here, so that the decoder alone runs without it

    return {word: (_COMMONEST - zipf_frequency(word, "en")) ** 2 for word in text.split()}
