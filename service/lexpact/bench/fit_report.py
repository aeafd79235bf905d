"""What each source of evidence adds, when the weights are fitted again without it."""

from collections.abc import Sequence

from lexpact.agent.presets import Blend
from lexpact.bench.fitting import FOLDS, Fit, Observation, blended, fit_listener
from lexpact.bench.report import Report, Row

_LEXICON = {"whole", "parts", "alternatives", "known_fit", "foreseen"}
_DECODER = {"bounded_decoder"}


def report(seen: Sequence[Observation], fit: Fit) -> Report:
    present = [observation for observation in seen if not observation.swap]
    blend = fit.weights.listener
    memory = set(blend) - _LEXICON - _DECODER | {"known_fit", "foreseen"}
    dropped = {"Nothing": set(), "The lexicon": _LEXICON, "The record of pacts": memory}
    dropped |= {"Both, which leaves the decoder": _LEXICON | memory}
    dropped |= {"The decoder and the record": _DECODER | memory}
    dropped |= {source: {source} for source in blend if source != "ruled_out"}
    ablations = [
        {"Without": title, **_held_out(present, {k: w for k, w in blend.items() if k not in gone})}
        for title, gone in dropped.items()
    ]
    weights = [
        {
            "Source": source,
            "Listener": blend.get(source),
            "In view": fit.weights.in_view.get(source),
        }
        for source in blend | fit.weights.in_view
    ]
    return Report("fit", {"Weights": weights, "Held out, on interleaved games": ablations})


def _held_out(seen: Sequence[Observation], blend: Blend) -> Row:
    folds = [fit_listener([o for o in seen if o.fold != n] or seen, blend) for n in range(FOLDS)]
    row: dict[str, float] = {}
    for data in dict.fromkeys(observation.data for observation in seen):
        scored = [(blended(o, folds[o.fold]), o.target) for o in seen if o.data == data]
        right = sum(int(scores.argmax()) == target for scores, target in scored)
        loss = -sum(scores.log_softmax(0)[target].item() for scores, target in scored)
        row |= {
            f"{data}, % right": 100 * right / len(scored),
            f"{data}, log loss": loss / len(scored),
        }
    return row
