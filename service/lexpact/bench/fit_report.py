"""How the scorer does held out, and what each feature adds to that."""

from collections.abc import Sequence

import torch
from tqdm import tqdm

from lexpact.bench.fitting import Fit, fit
from lexpact.bench.observations import Observation
from lexpact.bench.report import Report, Row


def report(seen: Sequence[Observation], fitted: Fit, ablate: bool) -> Report:
    sets = dict.fromkeys(observation.data for observation in seen)
    tables: dict[str, Sequence[Row]] = {
        "Threshold": [{"MATCH from": fitted.scorer.threshold}],
        "Held out": [{"Data": data, **scores(seen, fitted, data)} for data in sets],
    }
    if ablate:
        names = tqdm(fitted.scorer.features, unit="feature")
        fits = {"Nothing": fitted} | {name: fit(seen, fitted.scorer, [name]) for name in names}
        tables["Without each feature"] = [
            {"Without": k, **scores(seen, v)} for k, v in fits.items()
        ]
    return Report("fit", tables)


def scores(seen: Sequence[Observation], fitted: Fit, data: str | None = None) -> Row:
    rows = []
    for observation, chances in zip(seen, fitted.chances, strict=True):
        if data in (None, observation.data):
            truth = torch.tensor([*observation.truth, 1 - sum(observation.truth)])
            top, right = chances[:-1].max().item(), observation.truth[chances[:-1].argmax()]
            acts, loss = top >= fitted.scorer.threshold, -truth @ chances.clamp(min=1e-4).log()
            rows.append(
                [
                    100 * right,
                    100 * acts * (right == 1),
                    100 * acts * (right < 1),
                    loss.item(),
                    observation.weight,
                ]
            )
    table = torch.tensor(rows)
    means = (table[:, 4] @ table[:, :4] / table[:, 4].sum()).tolist()
    titles = "Best is right, %", "Right MATCH, %", "Wrong MATCH, %", "Log loss"
    return {"Trials": len(rows), **dict(zip(titles, means, strict=True))}
