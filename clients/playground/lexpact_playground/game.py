"""A repeated reference game, as it is saved and downloaded."""

import colorsys
import random
import uuid
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from lexpact_client import Color

Speaker = Literal["person", "lexpact"]


class Thing(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    label: str
    jpeg: bytes | None = Field(default=None, exclude_if=lambda value: value is None)
    color: str | None = Field(default=None, exclude_if=lambda value: value is None)

    @property
    def appearance(self) -> bytes | Color:
        return self.jpeg or Color.hex(self.color or "")


class Turn(BaseModel):
    repetition: int  # from 1
    context: list[str]
    target: str


class Trial(Turn):
    utterance: str
    selected: str  # the person's pick, or the top of Lexpact's probabilities
    human_correct: bool | None  # null if Lexpact was the listener
    probabilities: dict[str, float]  # Lexpact's, as a listener
    outcome: str
    question: str | None


class Game(BaseModel):
    game_id: str
    speaker: Speaker
    trials: list[Trial] = []
    objects: dict[str, Thing]
    turns_left: list[Turn]
    said: str | None = None  # what Lexpact says in the current turn

    @classmethod
    def new(cls, speaker: Speaker, things: list[Thing], repetitions: int) -> Self:
        """Each object is the target once in each block, and never twice in a row."""
        objects, turns = {str(n): thing for n, thing in enumerate(things, start=1)}, list[Turn]()
        for repetition in range(1, repetitions + 1):
            targets = random.sample(list(objects), len(objects))
            if turns and targets[0] == turns[-1].target:
                targets.reverse()
            for target in targets:
                context = random.sample(list(objects), len(objects))
                turns.append(Turn(repetition=repetition, context=context, target=target))
        return cls(game_id=str(uuid.uuid4()), speaker=speaker, objects=objects, turns_left=turns)

    def download(self) -> str:
        """A line of games.jsonl, which doesn't give the coming targets away."""
        return self.model_dump_json(exclude={"turns_left", "said"}) + "\n"


def similar_colors(count: int) -> list[Thing]:
    """Near enough in hue that "blue" won't do."""
    start, things = random.random(), []
    for number in range(count):
        hue, lightness = (start + 0.06 * number) % 1, random.uniform(0.35, 0.7)
        rgb = colorsys.hls_to_rgb(hue, lightness, random.uniform(0.35, 0.9))
        code = f"#{bytes(round(255 * channel) for channel in rgb).hex()}"
        things.append(Thing(label=code, color=code))
    return things
