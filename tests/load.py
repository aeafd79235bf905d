"""Partners who keep talking while things break, and the check that nothing was lost."""

import random
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from helpers import COLORS, chances, query, wait_until
from lexpact_client import Client

NAMES = {"my zorvex": 0, "blorp": 1, "the quux one": 0, "wibble": 1}


class Load:
    """Two clients for each session, so that its calls overlap. Any error fails the test."""

    def __init__(self, address, pictures):
        self.contexts, self.stop = [COLORS, COLORS, pictures], threading.Event()
        self.acknowledged = defaultdict(dict)  # by session: the event number of each trial
        self.address = address

    @property
    def count(self):
        return sum(map(len, list(self.acknowledged.values())))

    def play(self, seed):
        draw, name = random.Random(seed), f"partner-{seed // 2}"
        session = self.client.session(name)
        while not self.stop.wait(0.3):
            things, words = draw.choice(self.contexts), draw.choice(list(NAMES))
            target = list(things)[NAMES[words]]
            if draw.random() < 0.2:
                reply = session.speak(target, things)
                receipt = session.feedback(reply, selected=target)
            else:
                reply = session.listen(words, things)
                receipt = session.feedback(reply, target=target)
            self.acknowledged[name][reply.trial_id] = receipt.event_number

    @contextmanager
    def running(self, sessions, **options):
        with (
            Client(self.address, **options) as self.client,
            ThreadPoolExecutor(2 * sessions) as pool,
        ):
            jobs = [pool.submit(self.play, seed) for seed in range(2 * sessions)]
            try:
                yield
            finally:
                self.stop.set()
        for job in jobs:
            job.result()

    def answers(self, client):
        found = {}
        for name in self.acknowledged:
            session = client.session(name)
            wait_until(lambda s=session: not s.listen("it", {}, record=False).catching_up, 600)
            found[name] = [chances(session, words, c) for words in NAMES for c in self.contexts[1:]]
        return found

    def check(self, store, serve):
        assert self.count > 20
        with Client(self.address) as client:
            served = self.answers(client)
            histories = {name: list(client.session(name).history()) for name in self.acknowledged}
        for name, numbers in self.acknowledged.items():
            history = histories[name]
            assert [event.number for event in history] == list(range(1, len(numbers) + 1))
            assert {event.trial_id: event.number for event in history} == numbers
        assert query(store, "SELECT count(*) FROM trials WHERE purge_at IS NOT NULL") == [(0,)]
        query(store, "DELETE FROM snapshots")
        with serve(store) as fresh:
            for name, replayed in self.answers(fresh).items():
                assert served[name] == [pytest.approx(each, abs=0.02) for each in replayed]
