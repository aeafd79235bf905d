// The game's id is the address's fragment, so a reload or a bookmark returns to it.
import { $, showResult, showTurn } from "./view.js";

const KEPT_GAMES = 200;
let game = null;

async function ask(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, post).catch(() => {
    throw new Error("The playground's server can't be reached. Your game is saved; try again.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function busyWith(work) {
  if (document.body.ariaBusy === "true") return;
  document.body.ariaBusy = "true";
  $("error").textContent = "";
  try {
    await work();
  } catch (error) {
    $("error").textContent = error.message;
  } finally {
    document.body.ariaBusy = "false";
    showPage();
  }
}

function showPage() {
  const played = new Set(JSON.parse(localStorage.games ?? "[]"));
  if (game?.trials.length) played.add(game.game_id);
  const kept = [...played].slice(-KEPT_GAMES);
  localStorage.games = JSON.stringify(kept);
  $("download").href = `games.jsonl?${kept.map((id) => `game=${id}`).join("&")}`;
  $("download").hidden = !kept.length;
  $("setup").hidden = Boolean(game);
  $("own").hidden = $("setup").objects.value !== "own";
  $("game").hidden = $("new-game").hidden = !game;
}

function open(opened) {
  game = opened;
  showPage();
  if (game) game.turn ? showTurn(game, move) : showResult(game);
}

function move(answer) {
  return busyWith(async () => {
    game = await ask(`games/${game.game_id}`, { turn: game.trials.length, answer });
    $("describe").reset();
    showResult(game);
  });
}

function upload(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} can't be read.`));
    reader.readAsDataURL(file);
  });
}

function follow() {
  const id = location.hash.slice(1);
  if (!id || id === game?.game_id) return open(id ? game : null);
  busyWith(async () => open(await ask(`games/${encodeURIComponent(id)}`)));
}

$("setup").onchange = showPage;
$("setup").onsubmit = (event) => {
  event.preventDefault();
  busyWith(async () => {
    const { speaker, objects, repetitions, photos } = $("setup");
    const files = objects.value === "own" ? await Promise.all([...photos.files].map(upload)) : [];
    open(await ask("games", { speaker: speaker.value, objects: objects.value, repetitions: +repetitions.value, photos: files }));
    history.pushState(null, "", `#${game.game_id}`);
  });
};
$("describe").onsubmit = (event) => {
  event.preventDefault();
  move($("describe").utterance.value);
};
$("next").onclick = () => (game.turn ? showTurn(game, move) : (location.hash = ""));
document.onkeydown = (event) => {
  if (!game || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  document.querySelectorAll("button.object")[Number(event.key) - 1]?.click();
};
window.onhashchange = follow;
follow();
