"""The kinds of example that a photo prior learns from. Vectors are centred and of unit length."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch.nn import functional

from lexpact.language.rarity import frequency
from lexpact.perception.glossary import Glossary
from lexpact.training.modality_gap import Simulator

_NEAREST_CAPTIONS = 4
_PHRASES_PER_NOUN = 8  # and more for each step of its frequency on the Zipf scale
_LABELS_PER_CROP = 8
# The chance that a made-up thing has a look of each group, and that a phrase says a look.
_HAS = {"colour": 1.0, "material": 0.3, "pattern": 0.15, "shape": 0.1}
_SAYS = 0.45
_HEADS = 0.8, 0.15, 0.05  # its noun, the broader one, and "thing"
_ARTICLE = 0.85

Examples = tuple[torch.Tensor, list[str]]


class Source(NamedTuple):
    size: int
    draw: Callable[[torch.Tensor], Examples]  # for some numbers below the size


def paired(photos: torch.Tensor, pairs: Sequence[tuple[int, str]]) -> Source:
    def draw(numbers: torch.Tensor) -> Examples:
        chosen = [pairs[number] for number in numbers.tolist()]
        return photos[[row for row, _ in chosen]], [text for _, text in chosen]

    return Source(len(pairs), draw)


def nearest_captions(photos: torch.Tensor, texts: list[str], meanings: torch.Tensor) -> Source:
    count = min(_NEAREST_CAPTIONS, len(meanings))
    nearest = torch.cat([(part @ meanings.T).topk(count).indices for part in photos.split(256)])
    return paired(photos, [(row, texts[n]) for row, ns in enumerate(nearest.tolist()) for n in ns])


def gists_of(groups: Sequence[Sequence[str]], meanings: torch.Tensor) -> torch.Tensor:
    """The mean direction of each group's texts."""
    sums = torch.zeros(len(groups), meanings.shape[1]).index_add(0, _owners(groups), meanings)
    return functional.normalize(sums)


def simulated(groups: Sequence[Sequence[str]], gists: torch.Tensor, simulator: Simulator) -> Source:
    """Each text with a photo that is made up anew, from all that was said of its object."""
    texts, owners = [text for group in groups for text in group], _owners(groups)

    def draw(numbers: torch.Tensor) -> Examples:
        return simulator.draw(gists[owners[numbers]]), [texts[n] for n in numbers.tolist()]

    return Source(len(texts), draw)


def invented_things(glossary: Glossary, simulator: Simulator) -> Source:
    """Any noun with any looks, so that the decoder must read each from the vector."""
    counts = [round(_PHRASES_PER_NOUN * max(frequency(noun), 2)) for noun in glossary.nouns]
    rows = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts))

    def draw(numbers: torch.Tensor) -> Examples:
        chance, nouns = _chance(), rows[numbers].tolist()
        looks = [
            [
                chance.choice(each)
                for g, each in glossary.groups.items()
                if chance.random() < _HAS[g]
            ]
            for _ in nouns
        ]
        has = torch.tensor([[float(look in own) for look in glossary.looks] for own in looks])
        texts = [_phrase(glossary, *each, chance) for each in zip(nouns, looks, strict=True)]
        return simulator.draw(glossary.meanings(glossary.noun_vectors[nouns], has)), texts

    return Source(len(rows), draw)


def labelled_crops(
    glossary: Glossary, crops: torch.Tensor, nouns: torch.Tensor, colours: torch.Tensor
) -> Source:
    """Real vectors, with the nouns and colours that the encoder gives them."""

    def draw(numbers: torch.Tensor) -> Examples:
        chance, rows = _chance(), numbers % len(crops)
        pairs = zip(nouns[rows].tolist(), colours[rows].tolist(), strict=True)
        return crops[rows], [_phrase(glossary, n, [glossary.looks[c]], chance) for n, c in pairs]

    return Source(_LABELS_PER_CROP * len(crops), draw)


def _phrase(glossary: Glossary, row: int, looks: list[str], chance: random.Random) -> str:
    noun = glossary.nouns[row]
    [head] = chance.choices([noun, glossary.broader.get(noun, noun), "thing"], _HEADS)
    said = [look for look in looks if head == "thing" or chance.random() < _SAYS][:2]
    said.sort(key=lambda look: look not in glossary.groups["shape"])  # "round red wooden"
    return " ".join(["the"] * (chance.random() < _ARTICLE) + said + [head])


def _chance() -> random.Random:
    """Follows torch's generator, which the training loop seeds for each step."""
    return random.Random(int(torch.randint(2**31, ())))


def _owners(groups: Sequence[Sequence[str]]) -> torch.Tensor:
    return torch.tensor([row for row, group in enumerate(groups) for _ in group])
