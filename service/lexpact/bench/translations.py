"""Puts the simplest practice phrases into other languages, by a model-written table."""

import json
from pathlib import Path

_TABLE = json.loads(Path(__file__).with_suffix(".json").read_bytes())
# Spanish, German, French and Chinese, as in the table.
_ORDERS = (
    "{article} {noun} {colour}",
    "{article} {colour} {noun}",
    "{article} {noun} {colour}",
    "{colour}{noun}",
)


def translations(text: str) -> list[str]:
    """Of "the mug" or "the red mug"; none for any other text."""
    *colours, noun = text.removeprefix("the ").removeprefix("a ").split()
    if noun not in _TABLE["nouns"] or len(colours) > 1 or {*colours} - {*_TABLE["colours"]}:
        return []
    words = _TABLE["colours"][colours[0]] if colours else [""] * len(_ORDERS)
    phrases = []
    for order, name, colour in zip(_ORDERS, _TABLE["nouns"][noun], words, strict=True):
        article, rest = name.split(" ", 1) if " " in name else ("", name)
        phrases.append(" ".join(order.format(article=article, noun=rest, colour=colour).split()))
    return phrases
