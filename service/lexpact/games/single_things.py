"""Photos of single things that no prior trains on, each with the nouns that would name it."""

import json
import random
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import regex
from pydantic import BaseModel

from lexpact.errors import LexpactError
from lexpact.games.cases import views_of
from lexpact.games.files import read_lines

_PER_CATEGORY = 3  # of the products, or T-shirts would be a fifth of them


class _Product(BaseModel):
    image: str
    category: str


@dataclass(frozen=True)
class SingleThing:
    photo: Path
    source: str
    category: str
    nouns: tuple[str, ...]

    @property
    def held_out(self) -> bool:
        """The other categories are for choosing thresholds."""
        return zlib.crc32(self.category.encode()) % 2 == 0

    def is_named_by(self, text: str) -> bool:
        return bool(regex.search(r"\b\L<nouns>(e?s)?\b", text, nouns=self.nouns))


def read_single_things(data: Path) -> list[SingleThing]:
    """single_things.json is model-labelled."""
    key = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    draw, things = random.Random(0), []
    for folder in sorted(data.glob("objects/*/*/*/")):
        source, category, instance = folder.parts[-3:]
        if nouns := key.get(f"{source}/{category}/{instance}", key.get(f"{source}/{category}")):
            things.append(SingleThing(draw.choice(views_of(folder)), source, category, (*nouns,)))
    for path in sorted(data.glob("products/*/items.jsonl")):
        products, source, counts = read_lines(path, _Product), path.parent.name, Counter[str]()
        for each in draw.sample(products, len(products)):
            counts[category := each.category] += 1
            if (nouns := key.get(f"{source}/{category}")) and counts[category] <= _PER_CATEGORY:
                things.append(SingleThing(path.parent / each.image, source, category, (*nouns,)))
    if not things:
        raise LexpactError(f"{data} has no objects/ or products/ of the research data.")
    return things
