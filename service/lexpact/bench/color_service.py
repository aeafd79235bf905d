"""Plays held-out colour rounds through the SDK, as free text and without feedback."""

import random

import numpy as np
from tqdm import tqdm

from lexpact.bench.color_report import by_condition, rates_table
from lexpact.bench.contexts import disguise, new_session
from lexpact.games.colors import Splits
from lexpact.language.vocabulary import Vocabulary
from lexpact.limits import MAX_TEXT_CHARS
from lexpact.perception.color_lexicon import ColorLexicon
from lexpact.perception.colors import hsl_vectors
from lexpact.training.color_prior import described, train_lexicon
from lexpact_client import Client, Color

_JUDGE_VOCABULARY, _JUDGE_EPOCHS = 700, 20


def report(client: Client, splits: Splits, seed: int) -> str:
    judge = _train_judge(splits)
    draw, session = random.Random(seed), new_session(client)
    rows = []
    for played in tqdm(splits.test, unit="round"):
        objects, target = disguise([Color.hsl(*color) for color in played.colors], 0, draw)
        heard = session.listen(" ".join(played.messages)[:MAX_TEXT_CHARS], objects, record=False)
        said = session.speak(target, objects, record=False).utterance
        judged = judge.evidence([said, played.text], hsl_vectors(played.colors)).argmax(1) == 0
        top = max(objects, key=heard.probabilities.__getitem__)
        rows.append({
            "Listen, on people's words": top == target,
            "People, on people's words": played.human_correct,
            "The judge, on Speak's words": bool(judged[0]),
            "The judge, on people's words": bool(judged[1]),
            "Speak": len(said.split()),
            "People": len(played.text.split()),
        })  # fmt: skip
    rates = {k: by_condition(np.array([row[k] for row in rows]), splits.test) for k in rows[0]}
    words = {name: rates.pop(name) for name in ("Speak", "People")}
    return "\n\n".join([
        f"{len(rows):,} test rounds, with 95% intervals over games.",
        rates_table("Right, %", rates),
        rates_table("Words", words, scale=1),
    ])  # fmt: skip


def _train_judge(splits: Splits) -> ColorLexicon:
    """A listener that has seen only the development games, on which no prior is trained."""
    rounds = described(splits.dev)
    vocabulary = Vocabulary.train((text for text, _ in rounds), _JUDGE_VOCABULARY)
    weights = train_lexicon(rounds, vocabulary, _JUDGE_EPOCHS, first_seed=100)
    return ColorLexicon(weights, vocabulary.encode, hsl_vectors([c[0] for _, c in rounds[:64]]))
