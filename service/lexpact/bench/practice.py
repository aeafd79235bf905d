"""Generates sessions of names and descriptions, in which it is known what each phrase means.

The recorded games have no Teach, few made-up names and no absent objects.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lexpact.agent.context import Context
from lexpact.bench.local import Lab, LocalSession
from lexpact.bench.things import Thing
from lexpact.bench.translations import translations
from lexpact.training.phrases import WORDS, Phrases

_PROBES = 24  # of a session


class Probe(NamedTuple):
    kind: str
    text: str
    context: Context
    truth: list[float]  # each object's chance of being meant; the rest is that none is


@dataclass(frozen=True)
class _Name:
    """Such as "bob's" "red" "mug", or "pen" "b"."""

    owner: str
    before: str
    noun: str
    after: str

    def __str__(self) -> str:
        return " ".join(filter(None, vars(self).values()))


class Practice:
    def __init__(self, lab: Lab, things: Sequence[Thing], seed: str) -> None:
        self._lab, self._draw, self.session = lab, random.Random(seed), LocalSession(lab)
        self._phrases, self._all = Phrases([], self._draw), things
        self._things = self._household()
        self._keyed, self._same_photos = self._chance(0.2), self._chance(0.25)
        self._names: dict[_Name, Thing] = {}

    def probes(self) -> Iterator[Probe]:
        for _ in range(self._draw.choice([0, 1, 2, 3, 4, 6])):
            self._learn_name()
        for _ in range(_PROBES if self._names else _PROBES // 2):
            makers = {self._described: 36, self._absent: 8}
            if self._names:
                makers |= {
                    self._exact: 28,
                    self._short: 14,
                    self._conflicting: 10,
                    self._longer: 10,
                }
            about = self._draw.choice(self._things)
            maker = self._draw.choices(list(makers), list(makers.values()))[0]
            if probe := maker(about):
                yield probe
                if probe.kind in ("noun", "coloured"):
                    for text in translations(probe.text)[len(probe.truth) % 2 :: 2]:
                        yield probe._replace(kind=f"{probe.kind}, translated", text=text)
            if self._chance(0.04):
                self._learn_name()

    def _household(self) -> list[Thing]:
        things = self._draw.sample(self._all, min(len(self._all), 7))
        for thing in things[:3]:
            alike = [other for other in self._all if other.category == thing.category]
            things.append(self._draw.choice(alike))
        return list(dict.fromkeys(things))

    def _learn_name(self) -> None:
        thing, draw = self._draw.choice(self._things), self._draw
        if self._names and self._chance(0.35):  # a sibling of an earlier name, or a move of it
            name, holder = draw.choice(list(self._names.items()))
            others = [other for other in self._things if other is not holder] or [holder]
            thing = draw.choice([o for o in others if o.category == holder.category] or others)
            name = name if self._chance(0.2) else self._variant(name)
        else:
            name = self._fresh_name(thing)
        if name in self._names or self._chance(0.6):
            views = self._context([thing] * draw.choice([1, 1, 1, 1, 2, 3]))
            self.session.learn(str(name), views, 0, taught=True)
            stranger = draw.choice(self._all)
            if self._chance(0.12) and stranger not in self._things:  # it shares the name, unseen
                views = self._lab.context(stranger.views[:1])
                self.session.learn(str(name), views, 0, taught=True, add=True)
        else:
            for _ in range(draw.choice([1, 1, 2, 3])):
                shown = self._in_view(thing)
                self.session.learn(str(name), self._context(shown), shown.index(thing))
        self._names[name] = thing

    def _fresh_name(self, thing: Thing) -> _Name:
        draw, pick = self._draw, self._phrases.pick
        noun = draw.choice(thing.nouns) if thing.nouns and self._chance(0.55) else pick("noun")
        options = [
            _Name(self._owner(), "", noun, ""),
            _Name(self._owner(), "", noun, ""),
            _Name(draw.choice(["my", "the"]), pick(draw.choice(["time", "trait"])), noun, ""),
            _Name("", "", noun, self._phrases.code()[0][0]),
            _Name("", "", _text(self._phrases.nickname()), ""),
            _Name(
                "",
                "",
                _text(self._phrases.nickname() if self._chance(0.6) else self._phrases.foreign()),
                "",
            ),
            _Name("the", "", noun, pick("tail")),
            _Name("the", draw.choice(thing.colours or WORDS["colour"][:11]), noun, ""),
        ]
        return draw.choice(options)

    def _variant(self, name: _Name) -> _Name:
        """The name of another thing of the kind."""
        owner, before, noun, after = vars(name).values()
        if after:
            return _Name(
                owner,
                before,
                noun,
                self._phrases.pick("tail") if " " in after else self._phrases.code()[0][0],
            )
        if before:
            kind = next((k for k in ("colour", "time") if before in WORDS[k]), "trait")
            return _Name(owner, self._draw.choice(WORDS[kind][:12]), noun, after)
        if owner:
            return _Name(self._owner(), before, noun, after)
        return _Name(owner, before, noun, self._phrases.code()[0][0])

    def _exact(self, about: Thing) -> Probe | None:
        name, holder = self._draw.choice(list(self._names.items()))
        shown = self._in_view(holder if self._chance(0.75) else None, without=holder)
        if (
            name.before in WORDS["colour"]
            and holder not in shown
            and self._fitting(name.noun, shown)
        ):
            return None  # it may well describe another
        return self._probe("exact", str(name), shown, [holder])

    def _short(self, about: Thing) -> Probe | None:
        name, holder = self._draw.choice(list(self._names.items()))
        owner = name.owner if self._chance(0.4) else self._draw.choice(["the", ""])
        keeps = self._chance(0.35)
        short = _Name(owner, name.before * keeps, name.noun, name.after * keeps)
        if short in self._names or short == name or (owner == "the" and not name.owner):
            return None
        holders = [
            thing
            for other, thing in self._names.items()
            if other.noun == name.noun
            and short.owner in ("the", "", other.owner)
            and (not keeps or (other.before, other.after) == (name.before, name.after))
        ]
        shown = self._in_view(holder if self._chance(0.8) else None, without=holder)
        if short.owner in ("the", "") and not (short.before or short.after):  # a generic noun
            by_looks = self._fitting(name.noun, shown)
            holders = [t for t in holders if t in shown or not by_looks] + by_looks
        return self._probe("short", str(short), shown, list(dict.fromkeys(holders)))

    def _conflicting(self, about: Thing) -> Probe | None:
        name, holder = self._draw.choice(list(self._names.items()))
        other = self._variant(name)
        if other in self._names or other.before in WORDS["colour"] or " " in other.after:
            return None
        return self._probe("conflicting", str(other), self._in_view(holder), [])

    def _longer(self, about: Thing) -> Probe | None:
        name, holder = self._draw.choice(list(self._names.items()))
        if self._chance(0.25) and not name.after:
            text = f"{name} for the {self._phrases.common_word()}"
            return self._probe("longer", text, self._in_view(holder), [holder])
        if self._chance(0.25) or not holder.colours:  # "my phone charger"
            text = f"{name} {self._draw.choice(['charger', 'lid', 'case', 'bowl', 'leash', 'box'])}"
            shown = self._in_view(holder)
            is_clear = not (name.after or self._fitting(text.split()[-1], shown))
            return self._probe("longer", text, shown, []) if is_clear else None
        colour = self._draw.choice(holder.colours if self._chance(0.65) else holder.not_colours)
        shown = self._in_view(holder)
        if (
            name.before in WORDS["colour"]
            or not name.owner
            or len(self._fitting(name.noun, shown)) > 1
        ):
            return None
        text = str(_Name(name.owner, f"{colour} {name.before}".strip(), name.noun, name.after))
        return self._probe("longer", text, shown, [holder] * (colour in holder.colours))

    def _described(self, about: Thing) -> Probe | None:
        if not about.nouns:
            return None
        draw, shown = self._draw, self._in_view(about if self._chance(0.8) else None, without=about)
        noun, start = draw.choice(about.nouns), draw.choice(["the", "the", "the", "a", "", "my"])
        if any(
            name.noun == noun and not name.before and start in (name.owner, "my")
            for name in self._names
        ):
            start = "the"
        fitting, roll = self._fitting(noun, shown), draw.random()
        if about.descriptions and roll < 0.3:
            rivals = [t for t in shown if t is not about and {*t.nouns} & {*about.nouns[:2]}]
            if any(rival.colours[:1] == about.colours[:1] for rival in rivals):
                return None
            return self._probe(
                "described", f"the {draw.choice(about.descriptions)}", shown, [about]
            )
        if about.colours and roll < 0.7:
            colour = about.colours[0] if self._chance(0.8) else draw.choice(about.not_colours)
            noun, fitting = ("one", shown) if self._chance(0.2) else (noun, fitting)
            is_unsure = any(colour in thing.colours[1:] or not thing.colours for thing in fitting)
            if is_unsure or any((name.before, name.noun) == (colour, noun) for name in self._names):
                return None
            meant = [thing for thing in fitting if colour in thing.colours]
            return self._probe("coloured", f"the {colour} {noun}", shown, meant)
        if any(name.noun == noun for name in self._names):
            return None  # that is a short form
        if self._chance(0.15):  # whose it is can't be seen
            probe = self._probe(
                "unknown owner", f"{_text(self._phrases.owner())} {noun}", shown, fitting
            )
            return probe._replace(truth=[0.6 * share for share in probe.truth])
        return self._probe("noun", f"{start} {noun}".strip(), shown, fitting)

    def _absent(self, about: Thing) -> Probe | None:
        if not about.nouns or self._chance(0.35):
            text = _text(self._phrases.nickname())
        else:
            text = f"{self._draw.choice(['the', 'my'])} {self._phrases.pick('noun')}"
        known = {
            word for t in self._things for n in (*t.nouns, *t.descriptions) for word in n.split()
        }
        known |= {word for name in self._names for word in str(name).split()}
        if set(text.split()) & known - {"the", "my"}:
            return None
        return self._probe("absent", text, self._in_view(about), [])

    def _probe(self, kind: str, text: str, shown: list[Thing], meant: list[Thing]) -> Probe:
        truth = [(thing in meant) / max(len(meant), 1) for thing in shown]
        return Probe(kind, text, self._context(shown), truth)

    def _in_view(self, thing: Thing | None, without: Thing | None = None) -> list[Thing]:
        others = [other for other in self._things if other not in (thing, without)]
        count = self._draw.choice([0, 1, 1, 2, 2, 3, 3, 3, 4, 5, 9])
        shown = self._draw.sample(others, min(count + (thing is None), len(others)))
        return [*shown, thing] if thing else shown

    def _context(self, shown: list[Thing]) -> Context:
        views = [t.views[0] if self._same_photos else self._draw.choice(t.views) for t in shown]
        keys = [str(self._things.index(thing)) for thing in shown] if self._keyed else []
        return self._lab.context(views, keys)

    def _fitting(self, noun: str, shown: list[Thing]) -> list[Thing]:
        return [thing for thing in shown if noun in thing.nouns]

    def _owner(self) -> str:
        return "my" if self._chance(0.5) else _text(self._phrases.owner())

    def _chance(self, share: float) -> bool:
        return self._draw.random() < share


def _text(words: Sequence[tuple[str, object]]) -> str:
    return " ".join(word for word, _ in words)
