"""Made-up rounds for what Colors in Context lacks: its colours all have a lightness of 50%."""

import colorsys
import random
import string

from matplotlib.colors import XKCD_COLORS, to_rgb

from lexpact.games.colors import Hsl
from lexpact.language.text import plain

Described = tuple[str, tuple[Hsl, ...]]  # the words, and three colours with the target first

_CRUDE = frozenset("barf booger bile diarrhea piss poo poop puke shit snot vomit".split())
# The names from the xkcd colour survey (Munroe 2010, CC0), the most used first.
_NAMED = [
    (name, to_rgb(code))
    for key, code in reversed(XKCD_COLORS.items())
    if not _CRUDE.intersection((name := plain(key.removeprefix("xkcd:"))).split())
]
_FRAMES = ("{}",) * 6 + ("the {} one", "the {}", "{} one", "could you get me the {} one please")
_SHADES = {-1: ("darker", "darkest", "dark"), 1: ("lighter", "lightest", "light", "paler")}


def random_color(draw: random.Random) -> Hsl:
    """Half like the corpus's, and half from the whole space."""
    lightness = 50 if draw.random() < 0.5 else draw.uniform(0, 100)
    return draw.uniform(0, 360), draw.uniform(0, 100), lightness


def named_rounds(count: int, draw: random.Random, framed: bool) -> list[Described]:
    popularity = [(rank + 10) ** -0.9 for rank in range(len(_NAMED))]
    rounds: list[Described] = []
    for name, rgb in draw.choices(_NAMED, popularity, k=count):
        hue, lightness, saturation = colorsys.rgb_to_hls(
            *(min(max(draw.gauss(channel, 0.05), 0), 1) for channel in rgb)
        )
        target = 360 * hue, min(100 * saturation, 100), 100 * lightness
        text = draw.choice(_FRAMES).format(name) if framed else name
        rounds.append((text, (target, random_color(draw), random_color(draw))))
    return rounds


def shade_rounds(count: int, draw: random.Random) -> list[Described]:
    rounds: list[Described] = []
    for _ in range(count):
        direction = draw.choice(list(_SHADES))
        hue, saturation, _ = random_color(draw)
        shades = sorted((draw.uniform(5, 95) for _ in range(3)), reverse=direction > 0)
        text = draw.choice(_FRAMES).format(draw.choice(_SHADES[direction]))
        rounds.append((text, tuple((hue, saturation, lightness) for lightness in shades)))
    return rounds


def nonsense_rounds(count: int, draw: random.Random) -> list[Described]:
    """Teach that an unknown word says nothing, which leaves it free to become a name."""
    return [
        (
            draw.choice((*_FRAMES, "my {}")).format(_nonsense(draw)),
            tuple(random_color(draw) for _ in range(3)),
        )
        for _ in range(count)
    ]


def _nonsense(draw: random.Random) -> str:
    letters = string.ascii_lowercase + "aeiou" * 3 + "éøñü47"
    return "".join(draw.choices(letters, k=draw.randint(4, 9)))
