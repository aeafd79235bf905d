"""The paper's lesions of the update (its Figures 4 and 5), for either preset."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
from tqdm import tqdm

from lexpact.agent.config import KindConfig
from lexpact.bench import speaking
from lexpact.bench.local import Lab, LocalSession
from lexpact.bench.plots import Curves, plot
from lexpact.bench.report import Report, Row
from lexpact.bench.statistics import estimate, percent
from lexpact.errors import LexpactError
from lexpact.games.recorded import RecordedGame
from lexpact.games.variations import photo_id, photos_of
from lexpact.language.text import plain
from lexpact.model.decoder import Decoder
from lexpact.model.packing import Tokens
from lexpact.model.search import greedy_captions

_CONTROLS = 8
_FULL, _NO_KL = "Nothing", "KL"


@dataclass(frozen=True)
class _Heard:
    game: int
    turn: int
    right: bool
    decoder_right: bool
    decoder_chance: float  # of the target


def lesions(config: KindConfig) -> dict[str, KindConfig]:
    def without(**changes: int) -> KindConfig:
        return replace(config, update=replace(config.update, **changes))  # type: ignore[arg-type]

    return {
        _FULL: config,
        _NO_KL: without(kl=0),
        "Rehearsal": without(rehearsal=0),
        "Sub-phrases": replace(config, sub_phrases=False),
        "The listener's loss": without(listener=0),
        "All adaptation": without(steps=0),
    }


def study(
    lab: Lab,
    config: KindConfig,
    recorded: Sequence[RecordedGame],
    listened: int,
    spoken: int,
    seed: int,
    name: str,
) -> Report:
    """Listens to some games drawn from `recorded`, and speaks about the photos of some."""
    drawn, controls_from = random.Random(seed).sample(recorded, len(recorded)), photos_of(recorded)
    games = drawn[:listened]
    rows: list[Row] = []
    chances, lengths, forgetting = {}, {}, {}
    sets = [game.trials[0].context for game in drawn[:spoken]]
    for title, lesioned in lesions(config).items():
        heard, likelihoods = [], []
        for number, game in enumerate(tqdm(games, f"Without {title.lower()}", unit="game")):
            trials, curves = _listen(
                lab, lesioned, number, game, _unseen(game, controls_from, seed)
            )
            heard += trials
            likelihoods.append(curves)
        said = speaking.play(partial(LocalSession, lab, lesioned), sets, None, seed)
        lengths[title] = speaking.curve(said, lambda result: result.words)
        forgetting[title] = _forgetting(likelihoods)
        size = len(games[0].trials[0].context)
        blocks = [[h for h in heard if h.turn // size == n] for n in range(speaking.REPETITIONS)]
        chances[title] = [
            estimate([h.decoder_chance for h in block], [h.game for h in block])
            for block in blocks
            if block
        ]
        numbers = [h.game for h in heard]
        controls = forgetting[title]["Unseen photos' first captions"]
        rows.append({
            "Without": title,
            "Right, %": percent([h.right for h in heard], numbers),
            "The decoder alone, %": percent([h.decoder_right for h in heard], numbers),
            "Words at the last repetition": lengths[title][-1],
            "Nats lost on unseen photos' captions": controls[0].mean - controls[-1].mean,
        })  # fmt: skip
    lesion_panels = {"The decoder's P(target)": chances, "Words": lengths}
    kl_panels = {"With KL": forgetting[_FULL], "Without KL": forgetting[_NO_KL]}
    figures = {
        "lesions": plot({f"{title}, without…": c for title, c in lesion_panels.items()}, "Block"),
        "forgetting": plot({f"Log-likelihood. {k}": c for k, c in kl_panels.items()}, "Trial", 0),
    }
    figures["forgetting"].axes[0].sharey(figures["forgetting"].axes[1])
    figures["forgetting"].axes[0].autoscale()
    return Report(name, {"Lesions [95% interval]": rows}, figures)


def _unseen(game: RecordedGame, photos: Sequence[Path], seed: int) -> list[Path]:
    shown = set(map(photo_id, photos_of([game])))
    others = [photo for photo in photos if photo_id(photo) not in shown]
    if not others:
        raise LexpactError("Measuring what is forgotten takes games on two sets of photos or more.")
    return random.Random(f"{seed} {game.game_id}").sample(others, min(_CONTROLS, len(others)))


def _listen(
    lab: Lab, config: KindConfig, number: int, game: RecordedGame, unseen: Sequence[Path]
) -> tuple[list[_Heard], dict[str, list[float]]]:
    """Also gives the likelihood of three kinds of caption, at the start and after each trial."""
    session, prior = LocalSession(lab, config), lab.kind.prior
    heard, deltas = [], [session.partner.delta]
    for turn, trial in enumerate(game.trials):
        target = trial.context.index(trial.target)
        context = lab.context(trial.context)
        listener = session.agent.listener(context)
        belief = listener.listen(listener.read(trial.utterance))
        right = belief.guess == target
        chances = session.partner.log_likelihoods(plain(belief.words), context).softmax(0)
        heard.append(
            _Heard(number, turn, right, int(chances.argmax()) == target, chances[target].item())
        )
        session.learn(belief.typed or "", context, target)
        deltas.append(session.partner.delta)
    targets = prior.features(lab.vectors(game.trials[0].context))
    controls = prior.features(lab.vectors(unseen))
    probes = {
        "Targets' last captions": (targets, greedy_captions(session.partner.decoder(), targets)),
        "Targets' first captions": (targets, greedy_captions(prior.decoder, targets)),
        "Unseen photos' first captions": (controls, greedy_captions(prior.decoder, controls)),
    }
    curves: dict[str, list[float]] = {title: [] for title in probes}
    for delta in deltas:
        decoder = prior.adapted(delta)
        for title, probe in probes.items():
            curves[title].append(_mean_log_likelihood(decoder, *probe))
    return heard, curves


def _mean_log_likelihood(decoder: Decoder, features: torch.Tensor, captions: list[Tokens]) -> float:
    return decoder.paired_log_likelihoods(captions, features).mean().item()


def _forgetting(games: Sequence[dict[str, list[float]]]) -> Curves:
    return {
        title: [
            estimate(values, range(len(games)))
            for values in zip(*(game[title] for game in games), strict=False)
        ]
        for title in games[0]
    }
