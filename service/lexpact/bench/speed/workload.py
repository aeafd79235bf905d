"""Ever new words, photos and colours, and the trials that are played with them."""

import io
import random
import threading
from importlib.resources import files

import numpy as np
from PIL import Image

from lexpact.model.packing import BOUNDARY
from lexpact.prior_files import SHIPPED, read_prior
from lexpact_client import Color, Session
from lexpact_client.v1 import lexpact_pb2 as pb

_SAMPLES = "chelsea.png", "coffee.png", "motorcycle_left.png", "astronaut.png"
SMALL, LARGE = (640, 480), (4000, 3000)
_SHORTEST, _GRAIN = 3, 10

Things = dict[str, bytes] | dict[str, Color]


class Workload:
    def __init__(self) -> None:
        prior, self._draw = read_prior(SHIPPED / "photo"), random.Random(0)
        rows = prior.tensors["pool_captions"].long().tolist()
        captions = (prior.vocabulary.decode([t for t in row if t != BOUNDARY]) for row in rows)
        self._captions = [words for text in captions if len(words := text.split()) >= _SHORTEST]
        pieces = (prior.vocabulary.decode([token]) for token in range(len(prior.vocabulary)))
        self._words = [piece for piece in pieces if piece.isalpha() and len(piece) > 2]
        self._said: set[str] = set()
        self._lock = threading.Lock()
        folder = files("skimage") / "data"
        self._pictures = [Image.open(str(folder / name)).convert("RGB") for name in _SAMPLES]
        self.photos = self.new_photos(len(_SAMPLES))

    def utterance(self) -> str:
        """Never the same: the start of a caption, with one word swapped for a random one."""
        with self._lock:
            while True:
                words = self._draw.choice(self._captions)
                words = words[: self._draw.randint(_SHORTEST, len(words))]
                words[self._draw.randrange(len(words))] = self._draw.choice(self._words)
                if (text := " ".join(words)) not in self._said:
                    self._said.add(text)
                    return text

    def new_photos(self, count: int, size: tuple[int, int] = SMALL) -> dict[str, bytes]:
        """Random crops as JPEGs, with a sensor's grain, which is what makes a file large."""
        photos = {}
        for number in range(count):
            picture, saved = self._pictures[number % len(self._pictures)], io.BytesIO()
            left, top = (self._draw.uniform(0, side / 5) for side in picture.size)
            pixels = np.asarray(picture.resize(size, box=(left, top, *picture.size)))
            grain = np.random.default_rng(self._draw.getrandbits(32))
            noisy = pixels.clip(0, 255 - _GRAIN) + grain.integers(
                _GRAIN, size=pixels.shape, dtype="u1"
            )
            Image.fromarray(noisy).save(saved, "JPEG", quality=90)
            photos[str(number)] = saved.getvalue()
        return photos

    def new_colors(self, count: int) -> dict[str, Color]:
        return {str(n): Color.hex(f"{self._draw.getrandbits(24):06x}") for n in range(count)}

    def messages(self, photos: dict[str, bytes]) -> list[pb.Object]:
        return [pb.Object(id=name, image=photo) for name, photo in photos.items()]

    def pick(self, things: Things) -> str:
        return self._draw.choice(list(things))

    def hear(self, session: Session, things: Things) -> None:
        session.feedback(session.listen(self.utterance(), things), target=self.pick(things))

    def whole_trial(self, session: Session, things: Things) -> None:
        self.hear(session, things)
        settle(session)


def settle(session: Session) -> None:
    """Returns once the session has learnt all its feedback, as any call of it does."""
    session.listen("nothing", {}, record=False)
