"""The colour study's tables and plots."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from lexpact.bench.color_study import Scored
from lexpact.bench.statistics import Estimate, estimate, paired_p_value
from lexpact.games.color_messages import MessageTask
from lexpact.games.colors import CONDITIONS, Round
from lexpact.pragmatics.objectives import Objective
from lexpact.tables import table

Rates = dict[str, dict[str, Estimate]]  # model -> condition -> estimate

_SAME_TARGET = 0.06  # a distance in the RGB cube


def by_condition(values: np.ndarray, rounds: Sequence[Round]) -> dict[str, Estimate]:
    games = np.array([played.game for played in rounds])
    conditions = np.array([played.condition for played in rounds])
    masks = {str(name): conditions == name for name in CONDITIONS} | {"all": games == games}
    return {name: estimate(values[m], games[m]) for name, m in masks.items() if m.any()}


def rates_table(title: str, rates: Rates, scale: float = 100) -> str:
    rows = [[name, *(value.text(scale) for value in row.values())] for name, row in rates.items()]
    return table([title, *next(iter(rates.values()))], rows)


def report(task: MessageTask, results: list[Scored], plots: Path) -> str:
    test = task.test
    listeners = {r.label: by_condition(r.understood.mean(0), test.rounds) for r in results}
    people = np.array([played.human_correct for played in test.rounds])
    listeners["People"] = by_condition(people, test.rounds)
    speakers = {
        r.label: by_condition((r.said == test.said.numpy()).mean(0), test.rounds) for r in results
    }
    errors = {
        name: {c: Estimate(1 - e.mean, 1 - e.high, 1 - e.low) for c, e in row.items()}
        for name, row in listeners.items()
    }
    _plot(errors, "Listener picks another colour, %", plots / "color-listeners.png")
    _plot(speakers, "Speaker says what the person said, %", plots / "color-speakers.png")
    sizes = ", ".join(f"{len(getattr(task, n).rounds):,} {n}" for n in ("train", "dev", "test"))
    return "\n\n".join([
        f"Rounds: {sizes}. Means of {len(results[0].said)} seeds, with 95% intervals over games.",
        rates_table("Listener right, %", listeners),
        rates_table("Speaker matches people, %", speakers),
        _comparisons(task, results),
        _costs(results),
        _context_effect(task, results),
        f"The plots are in {plots}.",
    ])  # fmt: skip


def _comparisons(task: MessageTask, results: list[Scored]) -> str:
    """Paired tests of each model against the base, and of the poster's other contrasts."""
    by_name = {(result.model, result.objective): result for result in results}
    pairs = [(result, results[0]) for result in results[1:]] + [
        (by_name[name, objective], by_name["SSL-GD", objective])
        for name in ("SSL-AM", "SL")
        for objective in Objective
    ]
    truth, rows = task.test.said.numpy(), []
    for one, other in pairs:
        gains = one.understood - other.understood, 1.0 * (one.said == truth) - (other.said == truth)
        cells = [
            f"{100 * gain.mean():+.2f}, p = {paired_p_value(gain.mean(0), task.test.games):.2g}"
            for gain in gains
        ]
        rows.append([one.label, other.model, *cells])
    return table(["Model", "Against", "Listener, points", "Speaker, points"], rows)


def _costs(results: list[Scored]) -> str:
    rows = [[r.label, f"{1000 * r.seconds_per_context:.2f}", r.setting] for r in results]
    return table(["Model", "ms a context", "Tuned to"], rows)


def _context_effect(task: MessageTask, results: list[Scored]) -> str:
    """Pairs of a far and a close round with nearly one target, which people named apart."""
    test = task.test
    rgb = test.vectors[:, 0, :3] / 4
    far, close = (torch.tensor([r.condition == c for r in test.rounds]) for c in ("far", "close"))
    distances = torch.cdist(rgb, rgb)
    found = (distances < _SAME_TARGET) & far[:, None] & close & (test.said[:, None] != test.said)
    pairs = found.nonzero()[distances[found].argsort(stable=True)].numpy()
    if not len(pairs):
        return "No two test rounds have nearly the same target and different words."
    # The example is chosen by people's words alone: the nearest pair where they said more up close.
    words = np.array([len(played.text.split()) for played in test.rounds])
    example = pairs[np.argmax(words[pairs[:, 1]] > words[pairs[:, 0]])]
    colors = [[f"hsl({h:g}, {s:g}, {v:g})" for h, s, v in test.rounds[i].colors] for i in example]
    rows: list[list[object]] = [
        ["Target", *(row[0] for row in colors), ""],
        ["Distractors", *(", ".join(row[1:]) for row in colors), ""],
    ]
    speakers = {"People": test.said.numpy()[None]} | {r.label: r.said for r in results}
    for name, said in speakers.items():
        differs = (said[:, pairs[:, 0]] != said[:, pairs[:, 1]]).mean()
        rows.append([name, *(task.messages[i] for i in said[0, example]), f"{100 * differs:.0f}"])
    header = [
        "One target",
        "Far context",
        "Close context",
        f"Differs, % of {len(pairs):,} such pairs",
    ]
    return table(header, rows)


def _plot(rates: Rates, title: str, path: Path) -> None:
    conditions = list(next(iter(rates.values())))
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    panels = figure.subplots(1, len(conditions), sharex=True, sharey=True)
    families = list(dict.fromkeys(name.partition(" (")[0] for name in rates))
    colors = [f"C{families.index(name.partition(' (')[0])}" for name in rates]
    for panel, condition in zip(panels, conditions, strict=True):
        mean, low, high = 100 * np.array([row[condition] for row in rates.values()]).T
        panel.barh(list(rates), mean, xerr=np.abs([mean - low, high - mean]), color=colors)
        panel.set_title(condition)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.supxlabel(title)
    figure.savefig(path, dpi=100)
