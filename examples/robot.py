"""A robot in a home with two residents, each with their own words for things.

    python examples/robot.py [--address HOST:PORT] [PHOTO ...]

The camera and the arm are simulated, so you type what the residents say and do:

    ann: could you get me the cup of coffee?      asks for something
    ann: thanks                                   ...and it was right
    bob: not that one                             ...or it wasn't; also answers a question
    ann points at coffee: my meds                 names something
    bob asks about coffee                         the robot says what it calls it with them
"""

import argparse
import random
import re
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from lexpact_client import Client, Doubt, Heard, LexpactError, Objects, in_frame

_SLOT = (320, 240)
_PROTEST = re.compile(r"(no|not|wrong|the other)\b", re.IGNORECASE)
_THANKS = re.compile(r"(thanks|thank you|good|great|perfect)\W*", re.IGNORECASE)


class Shelf:
    """Stands for a camera and a detector. Things move, and a detection's id says nothing."""

    def __init__(self, photos: dict[str, Path]) -> None:
        self._things = {
            name: ImageOps.fit(ImageOps.exif_transpose(Image.open(path)).convert("RGB"), _SLOT)
            for name, path in photos.items()
        }

    def look(self) -> tuple[Objects, dict[str, str]]:
        """The detections, and what each really is, which only the simulation knows."""
        order, (width, height) = random.sample(list(self._things), len(self._things)), _SLOT
        frame = np.hstack([np.asarray(self._things[name]) for name in order])[..., ::-1]
        boxes = {f"box-{n}": (n * width, 0, (n + 1) * width, height) for n in range(len(order))}
        return in_frame(frame, boxes, bgr=True), dict(zip(boxes, order, strict=True))


class Resident:
    def __init__(self, client: Client, name: str, shelf: Shelf) -> None:
        self._session, self._shelf = client.session(f"home/{name}"), shelf
        self._errand: Heard | None = None  # the request that is being worked out
        self._truth: dict[str, str] = {}

    def says(self, words: str) -> str:
        errand = self._errand
        if errand and errand.choice and _THANKS.fullmatch(words):
            self._session.feedback(errand, target=errand.choice)
            self._errand = None
            return "You're welcome."
        if errand and (not errand.choice or _PROTEST.match(words)):
            heard = self._session.clarify(errand, words)
        else:
            objects, self._truth = self._shelf.look()
            heard = self._session.listen(words, objects)
        self._errand = heard if heard.guess and heard.reason is not Doubt.SEVERAL else None
        if heard.choices:
            things = " and ".join(self._truth[box] for box in heard.choices)
            return f"[fetches {things}] Here you are."
        if heard.reason is Doubt.NOT_A_REQUEST:
            return "All right."
        if heard.reason is Doubt.SEVERAL:
            return "One at a time, please."
        if heard.question:
            return heard.question.text.capitalize()
        if heard.guess:  # twins, which no words tell apart
            return f"[points at {self._truth[heard.guess]}] This one?"
        return "I can't see that. Could you point at it?"

    def points(self, thing: str, name: str) -> str:
        objects, box = self._find(thing)
        self._session.teach(name, objects[box])
        self._errand = None
        return "I'll remember that."

    def asks(self, thing: str) -> str:
        objects, box = self._find(thing)
        return f"That is {self._session.speak(box, objects, record=False).utterance}."

    def _find(self, thing: str) -> tuple[Objects, str]:
        objects, truth = self._shelf.look()
        if thing not in truth.values():
            raise ValueError(f"The shelf has only {', '.join(sorted(truth.values()))}.")
        return objects, next(box for box, name in truth.items() if name == thing)


def respond(residents: dict[str, Resident], line: str) -> str:
    action, _, words = (part.strip() for part in line.partition(":"))
    match action.split(maxsplit=3):
        case [who] if who in residents:
            return residents[who].says(words)
        case [who, "points", "at", thing] if who in residents:
            return residents[who].points(thing, words)
        case [who, "asks", "about", thing] if who in residents:
            return residents[who].asks(thing)
    return f"Start a line with {' or '.join(residents)}; --help has examples."


def sample_photos() -> dict[str, Path]:
    names = {"cat": "chelsea.png", "coffee": "coffee.png", "motorcycle": "motorcycle_left.png"}
    return {thing: Path(str(files("skimage") / "data" / name)) for thing, name in names.items()}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("photos", nargs="*", type=Path)
    parser.add_argument("--address", default="localhost:50051")
    options = parser.parse_args()
    photos = {path.stem: path for path in options.photos} or sample_photos()
    print(f"On the shelf: {', '.join(photos)}. At home: ann, bob.", flush=True)
    with Client(options.address) as client:
        shelf = Shelf(photos)
        residents = {name: Resident(client, name, shelf) for name in ("ann", "bob")}
        for line in filter(str.strip, sys.stdin):
            try:
                print("robot:", respond(residents, line), flush=True)
            except (LexpactError, ValueError) as error:
                print("error:", error, flush=True)


if __name__ == "__main__":
    main()
