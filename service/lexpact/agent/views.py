"""Recognizes the objects that were talked about, by looks or by key."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch

from lexpact.agent.lesson import Context

RIVALS = 7
_SURE_SHARE = 0.7  # of a view's reach: within it, an object is certainly the one seen
_SLACK_SHARE = 0.1  # of the strict reach: distances that differ by less are a toss-up
_TWIN_SHARE = 0.6  # of the strict reach
_BYTES_PER_VIEW = 1000


@dataclass(frozen=True)
class Likeness:
    """The distance between two looks from which they show different objects."""

    strict: float  # for an object that was seen among look-alikes
    lenient: float  # for one that wasn't


@dataclass(eq=False)
class View:
    """One sighting of an object that was talked about."""

    look: int
    key: str
    reach: float
    rivals: list[int] = field(default_factory=list)  # looks seen beside it, so of other objects


class Views:
    def __init__(self, likeness: Likeness) -> None:
        self._likeness = likeness
        self._numbers: dict[bytes, int] = {}
        self._looks: list[torch.Tensor] = []
        self._views: dict[tuple[str, int], View] = {}
        self._anchors: dict[str, torch.Tensor] = {}
        self.size_bytes = 0

    def add(self, context: Context, row: int) -> View:
        looks, key = context.sights.looks, context.keys[row]
        number = self._number(looks[row])
        if (key, number) not in self._views:
            self._views[key, number] = View(number, key, self._likeness.lenient)
            self.size_bytes += _BYTES_PER_VIEW
        view = self._views[key, number]
        for other in reversed(context.nearest(row, RIVALS)):
            distance = (looks[other] - looks[row]).norm().item()
            view.reach = min(view.reach, max(distance, self._likeness.strict))
            view.rivals = list(dict.fromkeys([self._number(looks[other]), *view.rivals]))[:RIVALS]
        if key and key not in self._anchors:
            self._anchors[key] = context.vectors[row].clone()  # or the context would stay alive
            self.size_bytes += self._anchors[key].nbytes
        return view

    def anchored(self, context: Context) -> torch.Tensor:
        """The context's vectors, with each known key given the one that it had at first."""
        pairs = zip(context.keys, context.vectors, strict=True)
        return torch.stack([self._anchors.get(key, vector) for key, vector in pairs])

    def identity(self, context: Context, views: Sequence[View]) -> torch.Tensor:
        """(objects, views) from 0 to 1: whether the object is the one that the view shows."""
        if not views:
            return torch.zeros(len(context.keys), 0)
        distances, to_rivals = self._distances(context, views)
        keyed = torch.tensor([bool(view.key) for view in views])
        for row, key in enumerate(context.keys):
            if key:  # two keys settle it, whatever the looks
                settled = torch.tensor([0 if view.key == key else 1e6 for view in views])
                distances[row] = torch.where(keyed, settled, distances[row])
        # An object is in view once, so a nearer object takes the view; a nearer rival, the object.
        behind = distances - to_rivals.minimum(distances.amin(0))
        unopposed = (1 - behind / (_SLACK_SHARE * self._likeness.strict)).clamp(0, 1)
        return unopposed * _within(distances, torch.tensor([view.reach for view in views]))

    def seen_beside(self, context: Context, views: Sequence[View]) -> torch.Tensor:
        """(objects,) from 0 to 1: whether each was a rival of one of these views."""
        if not views:
            return torch.zeros(len(context.keys))
        return _within(self._distances(context, views)[1].amin(1), self._likeness.strict)

    def twins(self, context: Context, row: int) -> torch.Tensor:
        """(objects,) whether each looks the same as this one."""
        distances = (context.sights.looks - context.sights.looks[row]).norm(dim=1)
        return distances < _TWIN_SHARE * self._likeness.strict

    def _distances(
        self, context: Context, views: Sequence[View]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """(objects, views) twice: to each view, and to the nearest of its rivals."""
        table = torch.tensor([[v.look, *v.rivals, *[-1] * (RIVALS - len(v.rivals))] for v in views])
        numbers, places = table.unique(return_inverse=True)
        looks = torch.stack([self._looks[number] for number in numbers.tolist()]).float()
        distances = torch.cdist(context.sights.looks, looks).masked_fill(numbers < 0, torch.inf)
        return distances[:, places[:, 0]], distances[:, places[:, 1:]].amin(2)

    def _number(self, look: torch.Tensor) -> int:
        look = look.half()
        number = self._numbers.setdefault(look.numpy().tobytes(), len(self._looks))
        if number == len(self._looks):
            self._looks.append(look)
            self.size_bytes += 2 * look.nbytes
        return number


def _within(distances: torch.Tensor, reach: torch.Tensor | float) -> torch.Tensor:
    return ((1 - distances / reach) / (1 - _SURE_SHARE)).clamp(0, 1)
