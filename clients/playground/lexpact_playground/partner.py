"""Lexpact's side of one game."""

from typing import Any

from lexpact_client import AccessError, AsyncClient, Heard, NotFoundError
from lexpact_playground.game import Game, Trial


class Partner:
    def __init__(self, client: AsyncClient, game: Game) -> None:
        self._session, self._game = client.session(f"playground/{game.game_id}"), game

    async def hear(self, utterance: str) -> None:
        heard = await self._session.listen(utterance, self._objects())
        await self._session.feedback(heard, target=self._game.turns_left[0].target)
        guess = max(heard.probabilities, key=heard.probabilities.__getitem__)
        self._finish(utterance, guess, heard)

    async def describe(self) -> None:
        """Without a trial, which would expire while a tab is left open."""
        game = self._game
        if game.speaker == "lexpact" and game.turns_left and game.said is None:
            target = game.turns_left[0].target
            game.said = (await self._session.speak(target, self._objects(), record=False)).utterance

    async def see_pick(self, selected: str) -> None:
        objects, words = self._objects(), self._game.said or ""
        heard = await self._session.listen(words, objects, record=False)
        said = await self._session.speak(self._game.turns_left[0].target, objects)
        await self._session.feedback(said, selected=selected, utterance=words)
        self._finish(words, selected, heard)

    async def pacts(self) -> list[dict[str, Any]] | None:
        """None if the key doesn't allow listing them."""
        try:
            pacts = await self._session.pacts()
        except NotFoundError:
            return []
        except AccessError:
            return None
        return [{"words": p.words, "object": p.object_id, "uses": p.uses} for p in pacts]

    def _objects(self) -> dict[str, Any]:
        game = self._game
        return {name: game.objects[name].appearance for name in game.turns_left[0].context}

    def _finish(self, utterance: str, selected: str, heard: Heard) -> None:
        game, turn = self._game, self._game.turns_left.pop(0)
        trial = Trial(
            **vars(turn),
            utterance=utterance,
            selected=selected,
            human_correct=selected == turn.target if game.speaker == "lexpact" else None,
            probabilities=heard.probabilities,
            outcome=str(heard.outcome),
            question=heard.question.text if heard.question else None,
        )
        game.trials.append(trial)
        game.said = None
