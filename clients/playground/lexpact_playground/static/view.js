// Draws a game. People's words and file names only ever become text nodes.
import { drawCurve } from "./chart.js";

export const $ = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

const quote = (words) => element("q", "", words);

function look(game, name) {
  const { label, color } = game.objects[name];
  if (!color) return Object.assign(element("img", "look"), { src: `games/${game.game_id}/${name}.jpg`, alt: label });
  const swatch = Object.assign(element("span", "look"), { role: "img", ariaLabel: label });
  swatch.style.background = color;
  return swatch;
}

export function showTurn(game, pick) {
  const { context, target, repetition } = game.turn;
  const describing = game.speaker === "person";
  const objects = context.map((name, index) => {
    const node = element(describing ? "div" : "button", "object", look(game, name), element("span", "chance"));
    if (!describing) node.onclick = () => pick(name);
    if (!describing || name === target) node.append(element("span", "badge", describing ? "Describe this" : index + 1));
    node.classList.toggle("target", name === target);
    return node;
  });
  const prompt = describing ? ["Describe the marked one, so that Lexpact can pick it."] : ["Which one is ", quote(game.said), "?"];
  show(game, repetition, game.trials.length + 1, prompt, objects);
  $("describe").hidden = !describing;
  $("after").hidden = true;
  (describing ? $("describe").utterance : $("prompt")).focus({ preventScroll: true });
}

export function showResult(game) {
  const trial = game.trials.at(-1);
  const describing = game.speaker === "person";
  const right = trial.selected === trial.target;
  const objects = trial.context.map((name) => {
    const percent = `${Math.round(100 * trial.probabilities[name])}%`;
    const bar = element("span", "bar");
    bar.style.setProperty("--share", percent);
    const node = element("div", "object", look(game, name), element("span", "chance", bar, percent));
    if (name === trial.target || name === trial.selected) {
      node.classList.add(...(name === trial.target ? ["target", "meant"] : ["wrong"]));
      node.append(element("span", "badge", name === trial.target ? "Meant" : "Picked"));
    }
    return node;
  });
  const verdict = element("strong", right ? "right" : "wrong", right ? "Understood. " : "Not understood. ");
  const sureness = {
    MATCH: ["Lexpact was sure enough to act."],
    UNSURE: trial.question ? ["Lexpact was unsure, and would ask ", quote(trial.question)] : ["Lexpact was unsure."],
    NO_MATCH: ["Lexpact doubted that it was any of these."],
  };
  const detail = describing ? sureness[trial.outcome] : ["The bars show how Lexpact would take its own words."];
  const total = game.trials.filter((each) => each.selected === each.target).length;
  const end = game.turn ? [] : [` That was the last trial: ${total} of ${game.turns} were understood.`];
  show(game, trial.repetition, game.trials.length, [describing ? "You said " : "Lexpact said ", quote(trial.utterance)], objects);
  $("result").replaceChildren(verdict, ...detail, ...end);
  $("next").textContent = game.turn ? "Next" : "New game";
  $("describe").hidden = true;
  $("after").hidden = false;
  $("next").focus();
}

function show(game, repetition, number, prompt, objects) {
  const rounds = game.turns / Object.keys(game.objects).length;
  $("progress").textContent = `Round ${repetition} of ${rounds}, trial ${number} of ${game.turns}`;
  $("prompt").replaceChildren(...prompt);
  $("objects").replaceChildren(...objects);
  showPacts(game);
  const lengths = byRound(game, (trial) => trial.utterance.trim().split(/\s+/).length);
  drawCurve($("accuracy"), byRound(game, (trial) => 100 * (trial.selected === trial.target)), rounds, 100);
  drawCurve($("length"), lengths, rounds, 2 * Math.ceil(Math.max(4, ...lengths) / 2));
}

function showPacts(game) {
  const rows = Object.keys(game.objects).flatMap((name) => {
    const [latest, ...earlier] = (game.pacts ?? []).filter((pact) => pact.object === name);
    if (!latest) return [];
    const before = earlier.length ? `, at first “${earlier.at(-1).words}”` : "";
    const uses = `${game.objects[name].label}: used ${latest.uses === 1 ? "once" : `${latest.uses} times`}`;
    return [element("li", "", look(game, name), element("span", "", quote(latest.words), element("small", "", uses, before)))];
  });
  const none = game.pacts ? "None yet." : "Listing them takes an admin key.";
  $("pacts").replaceChildren(...(rows.length ? rows : [element("li", "", element("small", "", none))]));
}

function byRound(game, measure) {
  const rounds = [];
  for (const trial of game.trials) (rounds[trial.repetition - 1] ??= []).push(measure(trial));
  return rounds.map((values) => values.reduce((sum, value) => sum + value) / values.length);
}
