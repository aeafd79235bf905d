"""A stand-in for a human partner, which shares no weights with Lexpact."""

import copy
import hashlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from scipy.optimize import minimize
from tqdm import tqdm

from lexpact.bench.report import Report
from lexpact.errors import LexpactError
from lexpact.games.recorded import RecordedGame
from lexpact.language.rarity import word_rarities
from lexpact.language.text import plain
from lexpact.model_cache import cached_folder, hub_folder
from lexpact.perception.photos import open_photo

REPOSITORY = "HuggingFaceTB/SmolVLM-256M-Instruct"
_REVISION = "d039ab0d4b9311b617e8ffec1d06c8464364aeb3"
# Of three prompts, people's utterances in ICCA were understood best after this one.
_QUESTION, _OPENING = "Name something in this photo.", " I can see"
BONUS = 17.4  # nats; `lexpact bench model-listener` fits it to people's utterances in ICCA


class Reader:
    """Scores how likely a small vision-language model is to say a text of each photo."""

    def __init__(self, device: torch.device) -> None:
        import transformers  # takes seconds

        transformers.logging.set_verbosity_error()
        folder = hub_folder(REPOSITORY, _REVISION, ["*.json", "*.txt", "model.safetensors"])
        self._processor = transformers.AutoProcessor.from_pretrained(folder)
        model = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype="float32")
        self._model = model.to(device).eval().requires_grad_(False)
        self._prompted = lru_cache(1)(self._prompt)
        self.log_likelihoods = lru_cache(4096)(self._log_likelihoods)

    def _log_likelihoods(self, text: str, photos: tuple[Path, ...]) -> torch.Tensor:
        """(photos,) log P(text | photo)"""
        first, past = self._prompted(photos)
        ids = self._processor.tokenizer.encode(f" {plain(text)}")
        tokens = torch.tensor([ids], device=first.device).expand(len(photos), -1)
        later, _ = self._read(self._model.get_input_embeddings()(tokens), copy.deepcopy(past))
        logits = self._model.lm_head(torch.cat([first, later[:, :-1]], dim=1))
        return logits.log_softmax(-1).gather(2, tokens[..., None]).sum((1, 2)).cpu()

    def _prompt(self, photos: Sequence[Path]) -> tuple[torch.Tensor, Any]:
        """The state that predicts an answer's first token, and the cache that leads to it."""
        tokens = self._inputs(Image.new("RGB", (8, 8))).input_ids.expand(len(photos), -1)
        embedded = self._model.get_input_embeddings()(tokens)
        seen = torch.cat([self._seen(photo) for photo in photos])
        embedded[tokens == self._model.config.image_token_id] = seen.to(embedded)
        states, past = self._read(embedded, None)
        return states[:, -1:], past

    def _read(self, embedded: torch.Tensor, past: Any) -> tuple[torch.Tensor, Any]:
        output = self._model.model.text_model(None, None, None, past, embedded, use_cache=True)
        return output.last_hidden_state, output.past_key_values

    def _seen(self, photo: Path) -> torch.Tensor:
        """The vision tower takes seconds a photo, so its output is kept in the model cache."""

        def encode(folder: Path) -> None:
            pixels = self._inputs(open_photo(photo)).pixel_values
            seen = self._model.model.get_image_features(pixels, return_dict=True).pooler_output
            save_file({"seen": seen[0].cpu()}, folder / "seen.safetensors")

        digest = hashlib.sha256(photo.read_bytes()).hexdigest()
        folder = cached_folder(f"model-listener-{_REVISION[:12]}/{digest}", encode)
        return load_file(folder / "seen.safetensors")["seen"]

    def _inputs(self, picture: Image.Image) -> Any:
        content = [{"type": "image"}, {"type": "text", "text": _QUESTION}]
        prompt = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = self._processor(
            text=prompt + _OPENING, images=[picture], do_image_splitting=False, return_tensors="pt"
        )
        return inputs.to(self._model.device)


class ModelListener:
    """One game's partner: picks the photo that best explains the words, and keeps what worked."""

    def __init__(self, reader: Reader, photos: Sequence[Path]) -> None:
        self._reader, self._photos = reader, tuple(photos)
        self._worked: list[set[str]] = [set() for _ in photos]

    def cues(self, text: str) -> torch.Tensor:
        """(photos, 2): log P(text | photo), and the squared share of words that worked for it."""
        words = word_rarities(plain(text))
        shared = [sum(words.get(word, 0) for word in worked) for worked in self._worked]
        shares = torch.tensor(shared) / sum(words.values())
        return torch.stack([self._reader.log_likelihoods(text, self._photos), shares**2], dim=1)

    def pick(self, text: str, bonus: float = BONUS) -> int:
        return int(self.chances(text, bonus).argmax())

    def chances(self, text: str, bonus: float = BONUS) -> torch.Tensor:
        """(photos,) log P(photo | text)"""
        return (self.cues(text) @ torch.tensor([1.0, bonus])).log_softmax(0)

    def reward(self, text: str, row: int) -> None:
        self._worked[row].update(plain(text).split())


def photos_of_game(game: RecordedGame) -> tuple[Path, ...]:
    photos = game.trials[0].context
    if any(set(trial.context) != set(photos) for trial in game.trials):
        raise LexpactError(f"The photos of game {game.game_id} change from trial to trial.")
    return photos


def fit_bonus(reader: Reader, games: Sequence[RecordedGame]) -> Report:
    """The bonus that best predicts people's targets, and how well the listener then does."""
    cues, targets = [], []
    for game in tqdm(games, unit="game"):
        listener = ModelListener(reader, photos := photos_of_game(game))
        for trial in game.trials:
            cues.append(listener.cues(trial.utterance).double())
            targets.append(photos.index(trial.target))
            if trial.human_correct is not False:
                listener.reward(trial.utterance, targets[-1])

    def scores(weights: Sequence[float]) -> list[tuple[torch.Tensor, int]]:
        return [(c @ torch.tensor(weights).double(), t) for c, t in zip(cues, targets, strict=True)]

    def accuracy(bonus: float) -> float:
        return 100 * fmean(int(s.argmax()) == target for s, target in scores([1.0, bonus]))

    best = minimize(lambda w: -fmean(s.log_softmax(0)[t].item() for s, t in scores(w)), [1.0, 1.0])
    row = {
        "Fitted bonus, nats": float(best.x[1] / best.x[0]),
        "Bonus in use": BONUS,
        "People understood, %": accuracy(BONUS),
        "Without the bonus, %": accuracy(0.0),
    }
    return Report("model-listener", {REPOSITORY: [row]})
