"""Recognizes the objects that were talked about, by looks or by key. A view goes by its number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from lexpact.agent.lesson import Context
from lexpact.agent.record import Record, View

RIVALS = 7
_SURE_SHARE = 0.7  # of a view's reach: within it, an object is certainly the one seen
_SLACK_SHARE = 0.1  # of the strict reach: distances that differ by less are a toss-up
_TWIN_SHARE = 0.6  # of the strict reach
_LATEST, _NEAREST = 16, 8  # the views that are weighed for one object, however many there are


@dataclass(frozen=True)
class Likeness:
    """The distance between two looks from which they show different objects."""

    strict: float  # for an object that was seen among look-alikes
    lenient: float  # for one that wasn't


class Views:
    def __init__(self, likeness: Likeness, record: Record) -> None:
        self._likeness, self._record = likeness, record
        self._slack = _SLACK_SHARE * likeness.strict
        self._numbers = {(view.key, view.look): number for number, view in enumerate(record.views)}

    def add(self, context: Context, row: int) -> int:
        looks, key, record = context.sights.looks, context.keys[row], self._record
        look = record.looks.add(looks[row])
        number = self._numbers.setdefault((key, look), len(record.views))
        if number == len(record.views):
            record.views.append(View(look, key, self._likeness.lenient))
        view, rivals = record.views[number], context.nearest(row, RIVALS)
        if rivals:
            distance = (looks[rivals[0]] - looks[row]).norm().item()
            view.reach = min(view.reach, max(distance, self._likeness.strict))
        beside = [record.looks.add(looks[other]) for other in rivals]
        view.rivals, view.turn = list(dict.fromkeys(beside + view.rivals))[:RIVALS], record.turns
        return number

    def candidates(self, context: Context) -> list[int]:
        """The views that may show one of these objects: for each, the latest and the nearest."""
        views = self._record.views
        if len(views) <= _LATEST + _NEAREST:
            return list(range(len(views)))
        looks = self._record.looks.take([view.look for view in views])
        distances = torch.cdist(context.sights.looks, looks)
        possible = distances < (distances.amin(0) + self._slack).clamp(max=self._likeness.lenient)
        for row, settled in self._settled(context, views).items():
            possible[row] = torch.where(settled.isnan(), possible[row], settled == 0)
            distances[row] = torch.where(settled.isnan(), distances[row], settled)
        turns = torch.tensor([view.turn for view in views])
        latest = torch.where(possible, turns, -1).topk(_LATEST).indices
        picks = torch.cat([latest, distances.topk(_NEAREST, largest=False).indices], dim=1)
        return picks[possible.gather(1, picks)].unique().tolist()

    def set_apart(self, number: int, others: Sequence[int]) -> None:
        """For a view that was shown alone, so that its look-alikes are unknown but for these."""
        view = self._record.views[number]
        view.reach = min(view.reach, (self._likeness.strict + self._likeness.lenient) / 2)
        for other in (self._record.views[each] for each in others):
            for one, rival in ((view, other), (other, view)) if view.look != other.look else ():
                one.rivals = list(dict.fromkeys([rival.look, *one.rivals]))[:RIVALS]

    def identity(
        self, context: Context, numbers: Sequence[int], strict: bool = False
    ) -> torch.Tensor:
        """(objects, views) from 0 to 1: whether the object is the one that the view shows."""
        if not numbers:
            return torch.zeros(len(context.keys), 0)
        distinct, places = np.unique(numbers, return_inverse=True)
        views = [self._record.views[number] for number in distinct]
        distances, to_rivals = self._distances(context, views)
        for row, settled in self._settled(context, views).items():
            distances[row] = torch.where(settled.isnan(), distances[row], settled)
        # An object is in view once, so a nearer object takes the view; a nearer rival, the object.
        behind = distances - to_rivals.minimum(distances.amin(0))
        unopposed = (1 - behind / self._slack).clamp(0, 1)
        reach = self._likeness.strict if strict else torch.tensor([view.reach for view in views])
        return (unopposed * _within(distances, reach))[:, places]

    def seen_beside(self, context: Context, numbers: Sequence[int]) -> torch.Tensor:
        """(objects,) from 0 to 1: whether each was a rival of one of these views."""
        views = [self._record.views[number] for number in numbers]
        return _within(self._distances(context, views)[1].amin(1), self._likeness.strict)

    def twins(self, context: Context, row: int) -> torch.Tensor:
        """(objects,) whether each looks the same as this one."""
        distances = (context.sights.looks - context.sights.looks[row]).norm(dim=1)
        return distances < _TWIN_SHARE * self._likeness.strict

    def _settled(self, context: Context, views: Sequence[View]) -> dict[int, torch.Tensor]:
        """Two keys decide, whatever the looks. By keyed object: (views,) distances, or NaN."""
        if not any(context.keys):
            return {}
        rows = {key: row for row, key in enumerate(context.keys)}
        owners = torch.tensor([rows.get(view.key, -1) if view.key else torch.nan for view in views])
        return {
            row: (owners - rows[key]).abs().clamp(max=1) * 1e6
            for row, key in enumerate(context.keys)
            if key
        }

    def _distances(
        self, context: Context, views: Sequence[View]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """(objects, views) twice: to each view, and to the nearest of its rivals."""
        table = np.array([[v.look, *v.rivals, *[-1] * (RIVALS - len(v.rivals))] for v in views])
        numbers, places = np.unique(table.ravel(), return_inverse=True)
        distances = torch.cdist(context.sights.looks, self._record.looks.take(numbers))
        if numbers[0] < 0:
            distances[:, 0] = torch.inf
        distances = distances[:, places].view(-1, *table.shape)
        return distances[..., 0].clone(), distances[..., 1:].amin(2)


def _within(distances: torch.Tensor, reach: torch.Tensor | float) -> torch.Tensor:
    return ((1 - distances / reach) / (1 - _SURE_SHARE)).clamp(0, 1)
