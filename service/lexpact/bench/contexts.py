"""Shows a context so that only looks can tell its objects apart."""

import random
import uuid
from collections.abc import Sequence
from typing import TypeVar

from lexpact_client import Client, Session

Thing = TypeVar("Thing")


def disguise(
    things: Sequence[Thing], target: int, draw: random.Random
) -> tuple[dict[str, Thing], str]:
    """The things shuffled and under new ids, and the target's id."""
    order = draw.sample(range(len(things)), len(things))
    ids = {index: f"{draw.getrandbits(64):x}" for index in order}
    return {ids[index]: things[index] for index in order}, ids[target]


def new_session(client: Client) -> Session:
    return client.session(f"bench-{uuid.uuid4()}")
