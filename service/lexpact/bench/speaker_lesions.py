"""What each part of the default speaker adds to a first description."""

import random
from collections.abc import Sequence
from dataclasses import replace

from tqdm import tqdm

from lexpact.agent.config import KindConfig, RerankConfig
from lexpact.bench.local import Lab, LocalSession
from lexpact.bench.model_listener import ModelListener, Reader
from lexpact.bench.report import Report
from lexpact.bench.statistics import percent
from lexpact.games.photo_sets import PhotoSet


def study(lab: Lab, config: KindConfig, sets: Sequence[PhotoSet], reader: Reader) -> Report:
    rerank = config.rerank or RerankConfig()
    lesions = {
        "Nothing": rerank,
        "Moving the vector from its rivals": replace(rerank, rival_offset=0),
        "The RSA speaker's pick": replace(rerank, candidates=1),
        "Both": None,
    }
    understood: dict[str, list[bool]] = {title: [] for title in lesions}
    for photos in tqdm(sets, unit="context"):
        partner = ModelListener(reader, photos)
        for title, lesion in lesions.items():
            speaker = LocalSession(lab, replace(config, rerank=lesion))
            texts = [speaker.say(photos, row, random.Random(0)) for row in range(len(photos))]
            understood[title] += [partner.pick(text) == row for row, text in enumerate(texts)]
    games = [number for number, photos in enumerate(sets) for _ in photos]
    rows = [{"Without": k, "Understood, %": percent(v, games)} for k, v in understood.items()]
    return Report("speaker-ablations", {"First descriptions, to the model listener": rows})
