"""First descriptions of single things, and questions about pairs of them."""

import random
from collections.abc import Sequence
from statistics import fmean

from tqdm import tqdm

from lexpact.bench.contexts import disguise, new_session
from lexpact.bench.report import Report, Row
from lexpact.bench.statistics import percent
from lexpact.games.photo_sets import OBJECTS
from lexpact.games.single_things import SingleThing
from lexpact_client import Client


def report(client: Client, things: Sequence[SingleThing], seed: int) -> Report:
    """Each is shown among others of its source. Half of the questions are about look-alikes."""
    draw, said, asked = random.Random(seed), dict[SingleThing, str](), list[Row]()
    for thing in tqdm(things, unit="thing"):
        others = [each for each in things if each.source == thing.source and each is not thing]
        shown = [thing, *draw.sample(others, min(OBJECTS - 1, len(others)))]
        objects, target = disguise([each.photo for each in shown], 0, draw)
        said[thing] = new_session(client).speak(target, objects).utterance
        alike = [each for each in others if each.category == thing.category]
        if thing.held_out and others:
            pair = [thing.photo, draw.choice(alike if alike and len(asked) % 2 else others).photo]
            objects = {str(photo): photo for photo in pair}
            question = new_session(client).listen("that one", objects).question
            about = " ".join(question.options if question else objects)
            asked.append({"Question": question and question.text, "About": about})

    def row(title: str, some: Sequence[SingleThing]) -> Row:
        categories = [each.category for each in some]
        return {
            "Things of": title,
            "Things": len(some),
            "Named, %": percent(
                [each.is_named_by(said[each]) for each in some],
                list(map(categories.index, categories)),
            ),
            "Words": fmean(len(said[each].split()) for each in some),
        }

    held_out = [each for each in things if each.held_out]
    groups = {
        s: [t for t in held_out if t.source == s] for s in sorted({t.source for t in held_out})
    }
    groups |= {"All held out": held_out, "The rest": [t for t in things if not t.held_out]}
    descriptions = [
        {"Photo": str(thing.photo), "Held out": thing.held_out, "First": text}
        for thing, text in said.items()
    ]
    summary = [row(title, some) for title, some in groups.items() if some]
    return Report(
        "things",
        {"Descriptions": descriptions, "Questions": asked, "Naming [95% interval]": summary},
    )
