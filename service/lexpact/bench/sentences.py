"""Plays everyday sentences about real things through the SDK."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from tqdm import tqdm

from lexpact.bench.contexts import new_session
from lexpact.bench.report import Outcomes, Report, Row
from lexpact.bench.statistics import percent
from lexpact.games.cases import Ask, Case, Confirm, Forget, Teach, views_of
from lexpact.games.speech import Line
from lexpact_client import Client, Heard, Object, Session

# In words that people also say to assistants.
_TEN_NAMES = {
    "my morning pills": "candle/candle",
    "my bank card": "can/can",
    "the alarm": "clock/clock",
    "my work bag": "backpack/backpack",
    "the car": "toy/rc_car",
    "dinner": "bowl/berry_bowl",
    "mom's tea": "teapot/teapot",
    "my reading glasses": "glasses/pink_sunglasses",
    "the shopping list": "vase/vase",
    "bob": "stuffed_animal/bear_plushie",
}


@dataclass(frozen=True)
class Played:
    source: str
    case: Case
    heard: Heard

    @property
    def right(self) -> bool:
        return bool(self.heard.choices) and set(self.heard.choices) == set(self.case.expect)

    @property
    def wrong(self) -> bool:
        """Acting on a part of what was asked for counts too."""
        return bool(self.heard.choices) and not self.right


def play(client: Client, sets: Mapping[str, Sequence[Case]], objects: Path) -> list[Played]:
    cases = [(source, case) for source, each in sets.items() for case in each]
    return [
        Played(source, case, _play(new_session(client), case, objects))
        for source, case in tqdm(cases, unit="case")
    ]


def _play(session: Session, case: Case, objects: Path) -> Heard:
    """Each step shows another photo of each object."""
    draw, views = random.Random(case.say), dict[str, Iterator[Path]]()

    def shown(name: str) -> Object:
        photos = views_of(objects / name)
        views.setdefault(name, cycle(draw.sample(photos, len(photos))))
        return Object(next(views[name]), name if case.keys else "")

    def ask(step: Ask) -> Heard:
        order = draw.sample(step.view, len(step.view))
        heard = session.listen(step.say, {name: shown(name) for name in order})
        for answer in step.answers:
            heard = session.clarify(heard, answer)
        return heard

    for step in case.before:
        match step:
            case Teach():
                session.teach(step.teach, shown(step.object))
            case Forget():
                session.forget(step.forget)
            case Confirm():
                session.feedback(ask(step), target=step.meant)
    return ask(case)


def play_chat(client: Client, lines: Sequence[Line], objects: Path) -> dict[str, bool]:
    """Whether each line is acted on, in a session with ten taught things, which are all in view."""
    if not lines:
        return {}
    session = new_session(client)
    photos = {
        name: views_of(objects / "dreambooth" / thing)[0] for name, thing in _TEN_NAMES.items()
    }
    for name, photo in photos.items():
        session.teach(name, photo)
    return {
        line.said: bool(session.listen(line.said, photos, record=False).choices)
        for line in tqdm(lines, unit="line")
    }


def report(results: Sequence[Played], acted_on: Mapping[str, bool], failures: bool) -> Report:
    kinds, sources = (
        {getattr(x, field) for x in xs}
        for xs, field in (([r.case for r in results], "kind"), (results, "source"))
    )
    tables: dict[str, Sequence[Row]] = {
        "By kind": [_row(k, [r for r in results if r.case.kind == k]) for k in sorted(kinds)],
        "By file [95% interval]": [
            *(_row(s, [r for r in results if r.source == s]) for s in sorted(sources)),
            _row("All", results),
        ],
    }
    if acted_on:
        rate = 100 * sum(acted_on.values()) / len(acted_on)
        tables["Held-out lines to an assistant"] = [{"Lines": len(acted_on), "MATCH, %": rate}]
    if failures:
        tables["Failures"] = [
            {
                "Said": " / ".join([r.case.say, *r.case.answers]),
                "Understood as": r.heard.understood_as,
                "Got": r.heard.reason or "a wrong MATCH",
            }
            for r in results
            if r.wrong or (r.case.expect and not r.right)
        ] + [
            {"Said": said, "Understood as": None, "Got": "a wrong MATCH"}
            for said, acted in acted_on.items()
            if acted
        ]
    outcomes: Outcomes = {
        "A right MATCH": [(n, r.right if r.case.expect else None) for n, r in enumerate(results)],
        "A wrong MATCH": [(n, r.wrong) for n, r in enumerate(results)],
    }
    return Report("sentences", tables, outcomes=outcomes)


def _row(title: str, results: Sequence[Played]) -> Row:
    answerable = [result for result in results if result.case.expect]
    return {
        "Cases of": title,
        "Cases": len(results),
        "Wrong MATCH, %": percent([r.wrong for r in results], range(len(results))),
        "With an object to act on": len(answerable),
        "Right MATCH, %": percent([r.right for r in answerable], range(len(answerable))),
    }
