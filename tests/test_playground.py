"""`lexpact playground`, over HTTP and in Chromium."""

import base64
import json
import sys
import urllib.error
import urllib.request
from statistics import mean

import pytest

from helpers import thumbnails
from lexpact.bench import listening
from lexpact.games.recorded import read_games
from services import browser_page, web_server

ATTACK = "<script>alert(1)</script><img src=x onerror=alert(2)>"
PLAYGROUND = sys.executable, "-m", "lexpact", "playground", "--port", "0", "--folder"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("playground")


@pytest.fixture(scope="module")
def url(client, folder):
    with web_server(*PLAYGROUND, folder, "--address", client.addresses.grpc) as found:
        yield found


def ask(url, body=None, **headers):
    headers = {"Content-Type": "application/json"} | headers
    request = urllib.request.Request(url, body and json.dumps(body).encode(), headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return reply.read()


def start(url, **setup):
    setup = {"speaker": "person", "objects": "colors", "repetitions": 2} | setup
    return json.loads(ask(f"{url}games", setup))


def move(url, game, answer):
    body = {"turn": len(game["trials"]), "answer": answer}
    return json.loads(ask(f"{url}games/{game['game_id']}", body))


def uploads(**photos):
    return [
        {"name": name, "data": base64.b64encode(data).decode()} for name, data in photos.items()
    ]


def test_a_download_is_all_that_bench_listen_needs(url, folder, client, loaded, photos, tmp_path):
    names, played = {"1": "zorvex", "2": "blorp", "3": "quux", "4": "wibble"}, []
    for setup in ({}, {"objects": "own", "photos": uploads(**thumbnails(photos))}):
        game = start(url, **setup)
        while game["turn"]:
            game = move(url, game, names[game["turn"]["target"]])
        played.append(game)
    query = "&".join(f"game={game['game_id']}" for game in played)
    (tmp_path / "games.jsonl").write_bytes(ask(f"{url}games.jsonl?{query}"))
    games = read_games(tmp_path / "games.jsonl")
    assert all(game in read_games(folder) for game in games)

    results = listening.Replay(loaded.kinds["photo"].encoder).games(lambda _: client, games)
    trials = [trial for game in played for trial in game["trials"]]
    assert [result.correct for result in results] == [t["selected"] == t["target"] for t in trials]
    assert mean(result.correct for result in results if result.mention == 2) == 1


def test_a_listener_is_not_told_the_target_and_a_second_click_does_nothing(url):
    game = start(url, speaker="lexpact")
    assert game["said"] and "target" not in json.dumps(game)
    first, again = move(url, game, "1"), move(url, game, "2")
    assert first == again and first["trials"][0]["selected"] == "1"
    assert json.loads(ask(f"{url}games.jsonl?game={game['game_id']}"))["trials"] == first["trials"]
    assert b"turns_left" not in ask(f"{url}games.jsonl?game={game['game_id']}")


def test_bad_requests_are_named(url, photos):
    game, cat = start(url), thumbnails(photos)["cat"]
    for call, status, cause in (
        (lambda: move(url, game, " "), 400, "empty"),
        (lambda: move(url, game, "x" * 1001), 400, "1000"),
        (lambda: start(url, repetitions=0), 400, "repetitions"),
        (lambda: start(url, objects="own", photos=uploads(a=cat)), 400, "2 to 8"),
        (lambda: start(url, objects="own", photos=uploads(a=cat, cut=cat[:900])), 400, "cut: "),
        (lambda: start(url, objects="own", photos=uploads(a=cat, b=cat)), 400, "one photo"),
        (lambda: ask(f"{url}games.jsonl?game=../store"), 400, "UUID"),
        (lambda: ask(f"{url}games/{'0' * 32}"), 404, "no such game"),
        (lambda: ask(f"{url}games", {"a": 1}, **{"Content-Type": "text/plain"}), 415, "json"),
        (lambda: ask(url, Host="elsewhere.example"), 400, "host"),
    ):
        with pytest.raises(urllib.error.HTTPError) as caught:
            call()
        assert (caught.value.code, cause in caught.value.read().decode()) == (status, True), cause


@pytest.mark.ci
def test_with_a_server_of_its_own_a_game_outlives_a_restart(tmp_path):
    with web_server(*PLAYGROUND, tmp_path) as url:
        game = move(url, start(url), "my zorvex")
    with web_server(*PLAYGROUND, tmp_path) as url:
        assert json.loads(ask(f"{url}games/{game['game_id']}")) == game
    assert [pact["words"] for pact in game["pacts"]] == ["my zorvex"]


@pytest.mark.ci
def test_a_person_describes_their_own_photos_by_keyboard(url, photos, tmp_path):
    from playwright.sync_api import expect

    words = {f"{ATTACK}.png": f"{ATTACK} get me the cat", "coffee.png": "the coffee"}
    files = [
        {"name": name, "mimeType": "image/png", "buffer": data}
        for name, data in zip(words, thumbnails(photos).values(), strict=True)
    ]
    with browser_page(url) as page:
        page.get_by_label("My photos").check()
        page.get_by_label("Choose 2 to 8").set_input_files(files)
        page.get_by_label("Rounds").fill("2")
        page.keyboard.press("Enter")
        for _ in range(4):
            expect(page.get_by_label("Your description")).to_be_focused()
            said = words[page.locator(".target img").get_attribute("alt")]
            page.keyboard.type(said)
            page.keyboard.press("Enter")
            expect(page.locator("#prompt q")).to_have_text(said)
            expect(page.locator(".bar")).to_have_count(2)
            if page.locator("#next").inner_text() == "Next":
                page.keyboard.press("Enter")
        page.reload()
        expect(page.locator("#result")).to_contain_text("Understood.")
        expect(page.locator("#pacts")).to_contain_text(f"{ATTACK}.png: used 2 times")
        expect(page.locator("#accuracy circle")).to_have_count(2)
        assert page.locator("main script, [onerror]").count() == 0
        with page.expect_download() as download:
            page.get_by_text("Download games").click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    (game,) = read_games(tmp_path)
    assert sorted(trial.utterance for trial in game.trials) == sorted([*words.values()] * 2)


@pytest.mark.ci
@pytest.mark.parametrize("objects", ["Colours", "Sample photos"])
def test_a_person_picks_on_a_phone(url, folder, objects):
    from playwright.sync_api import expect

    with browser_page(url, width=360) as page:
        page.get_by_label("I pick").check()
        page.get_by_label(objects).check()
        page.get_by_label("Rounds").fill("2")
        page.get_by_role("button", name="Start").click()
        for number in range(8):
            expect(page.locator("button.object")).to_have_count(4)
            page.wait_for_url("**#*")
            saved = json.loads((folder / f"{page.url.partition('#')[2]}.jsonl").read_text())
            turn = saved["turns_left"][0]
            place = turn["context"].index(turn["target"])
            expect(page.locator("#prompt q")).to_have_text(saved["said"])
            if number:
                page.keyboard.press(str(place + 1))
            else:
                page.locator("button.object").nth((place + 1) % 4).click()
            expect(page.locator("#next")).to_be_focused()
            expect(page.locator("#result strong")).to_have_text(
                "Understood." if number else "Not understood."
            )
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            if number < 7:
                page.keyboard.press("Enter")
        expect(page.locator("#result")).to_contain_text("7 of 8")
        expect(page.locator("#pacts li")).to_have_count(4)
        expect(page.locator("#accuracy")).to_have_attribute(
            "aria-label", "Round 1: 75, Round 2: 100"
        )
