"""Recognizes the objects that were talked about, by looks or by key. A view goes by its number."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from lexpact.agent.context import Context
from lexpact.agent.embeddings import Table
from lexpact.perception.embeddings import Likeness

RIVALS = 7
_FAR = 1e6
_SURE_SHARE = 0.7  # of a view's reach: within it, an object is certainly the one seen
_SLACK_SHARE = 0.1  # of the strict reach: distances that differ by less are a toss-up
_UNRELATED_SHARE = 1.25  # of the lenient reach
_TWIN_SHARE = 0.6  # of the strict reach
_LATEST, _NEAREST = 16, 8  # the views that are weighed for one object, however many there are


@dataclass(eq=False)
class View:
    """One sighting of an object."""

    appearance: int
    key: str
    reach: float
    rivals: list[int] = field(default_factory=list)  # appearances seen beside it
    turn: int = 0  # of the last use


class Views:
    def __init__(self, likeness: Likeness, views: list[View], table: Table) -> None:
        self._likeness, self._views, self._table = likeness, views, table
        self._slack = _SLACK_SHARE * likeness.strict
        self._numbers = {(view.key, view.appearance): number for number, view in enumerate(views)}

    def add(self, context: Context, row: int, turn: int) -> int:
        key, appearance = context.keys[row], self._table.add(context.appearances[row])
        number = self._numbers.setdefault((key, appearance), len(self._views))
        if number == len(self._views):
            self._views.append(View(appearance, key, self._likeness.lenient))
        view, rivals = self._views[number], context.nearest(row, RIVALS)
        if rivals:
            distance = context.distances(row)[rivals[0]].item()
            view.reach = min(view.reach, max(distance, self._likeness.strict))
        beside = [self._table.add(context.appearances[other]) for other in rivals]
        view.rivals, view.turn = list(dict.fromkeys(beside + view.rivals))[:RIVALS], turn
        return number

    def candidates(self, context: Context) -> list[int]:
        """The views that may show one of these objects: for each, the latest and the nearest."""
        numbers = list(range(len(self._views)))
        if len(numbers) <= _LATEST + _NEAREST:
            return numbers
        distances = self._distances(context, numbers)
        possible = distances < (distances.amin(0) + self._slack).clamp(max=self._likeness.lenient)
        turns = torch.tensor([view.turn for view in self._views])
        latest = torch.where(possible, turns, -1).topk(_LATEST).indices
        picks = torch.cat([latest, distances.topk(_NEAREST, largest=False).indices], dim=1)
        return picks[possible.gather(1, picks)].unique().tolist()

    def set_apart(self, number: int, others: Sequence[int]) -> None:
        """For a view that was shown alone, so that its look-alikes are unknown but for these."""
        view = self._views[number]
        view.reach = min(view.reach, (self._likeness.strict + self._likeness.lenient) / 2)
        for other in (self._views[each] for each in others):
            if view.appearance != other.appearance:
                view.rivals = list(dict.fromkeys([other.appearance, *view.rivals]))[:RIVALS]
                other.rivals = list(dict.fromkeys([view.appearance, *other.rivals]))[:RIVALS]

    def identity(self, context: Context, numbers: list[int], strict: bool = False) -> torch.Tensor:
        """(objects, views) from 0 to 1: whether the object is the one that the view shows."""
        if not numbers:
            return torch.zeros(len(context.keys), 0)
        distances = self._distances(context, numbers)
        # An object is in view once, so a nearer object takes the view; a nearer rival, the object.
        behind = distances - self._to_rivals(context, numbers).minimum(distances.amin(0))
        unopposed = (1 - behind / self._slack).clamp(0, 1)
        reaches = torch.tensor([self._views[number].reach for number in numbers])
        return unopposed * _within(distances, self._likeness.strict if strict else reaches)

    def resemblance(self, context: Context, numbers: list[int]) -> torch.Tensor:
        """(objects, views) 1 for the same photo or key, and about 0 for an unrelated object."""
        unrelated = _UNRELATED_SHARE * self._likeness.lenient
        return (1 - self._distances(context, numbers) / unrelated).clamp(min=0)

    def seen_beside(self, context: Context, numbers: list[int]) -> torch.Tensor:
        """(objects,) from 0 to 1: whether each was a rival of one of these views."""
        return _within(self._to_rivals(context, numbers).amin(1), self._likeness.strict)

    def twins(self, context: Context, row: int) -> torch.Tensor:
        """(objects,) whether each looks the same as this one."""
        return context.distances(row) < _TWIN_SHARE * self._likeness.strict

    def _distances(self, context: Context, numbers: list[int]) -> torch.Tensor:
        """(objects, views) Two keys decide, whatever the looks."""
        views = [self._views[number] for number in numbers]
        distances = self._to_appearances(context, np.array([view.appearance for view in views]))
        ours, theirs = np.array(context.keys)[:, None], np.array([view.key for view in views])
        keyed, differ = (ours != "") & (theirs != ""), ours != theirs
        return torch.where(torch.from_numpy(keyed), _FAR * torch.from_numpy(differ), distances)

    def _to_rivals(self, context: Context, numbers: list[int]) -> torch.Tensor:
        """(objects, views) to the nearest of each view's rivals."""
        rivals = np.array([(self._views[n].rivals + [-1] * RIVALS)[:RIVALS] for n in numbers])
        distances = self._to_appearances(context, rivals)
        return distances.masked_fill(torch.from_numpy(rivals < 0), torch.inf).amin(2)

    def _to_appearances(self, context: Context, numbers: np.ndarray) -> torch.Tensor:
        distinct, places = np.unique(numbers.ravel(), return_inverse=True)
        distances = torch.cdist(context.appearances, self._table.take(distinct))
        return distances[:, places].view(-1, *numbers.shape)


def _within(distances: torch.Tensor, reach: torch.Tensor | float) -> torch.Tensor:
    return ((1 - distances / reach) / (1 - _SURE_SHARE)).clamp(0, 1)
