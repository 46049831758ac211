// Runs a knockout's show. With a staff key, each press plays the next match's deciding game, and only when that has
// ended is the arena told to make the result public. Without one, the page follows what staff have shown.

import { call, signedIn } from "../site/api.js";
import { bracketColumns, element, fitNames, nameOf, resultParts, roundName } from "./bracket.js";

const LOOK_EVERY_MS = 2000;
const DEAL_MS = 2000;
const TURN_MS = 700;
const STEP_MS = 750;
const VERDICT_MS = 3000;
/** A game is skimmed turn by turn, and then so many of its last steps are played one by one. */
const LAST_STEPS = 16;
const CONFETTI = 70;
// A presenter's clicker sends Page Down and Page Up, or the arrows.
const KEYS = {
  ...Object.fromEntries([" ", "Enter", "ArrowRight", "ArrowDown", "PageDown"].map((key) => [key, "next"])),
  ...Object.fromEntries(["Backspace", "ArrowLeft", "ArrowUp", "PageUp"].map((key) => [key, "back"])),
  p: "pause",
  f: "full-screen",
};

const byId = (id) => document.getElementById(id);
const path = `/contest/stages/${encodeURIComponent(document.body.dataset.stage)}/knockout`;

/** What the API last gave, or null while there is nothing to show. */
let knockout = null;
/** The deciding game that is on the screen, if any. */
let game = null;
/** Whether the champion's screen has been left for the finished bracket. */
let isPastChampion = false;
let isBusy = false;
/** Goes up with each action, so that a slow look at the arena can't undo one. */
let actions = 0;

const isPresenter = () => Boolean(knockout?.progress?.finished);
const isOver = () => knockout.shown === knockout.matches.length;

/** Plays a match's deciding game in the viewer, at a pace for an audience, and then calls `onEnd`. */
class DecidingGame {
  constructor(match, html, onEnd) {
    this.match = match;
    this.onEnd = onEnd;
    byId("viewer").innerHTML = html; // The arena's own template, which has escaped the teams' names.
    this.playback = new window.TrashPandasPlayback(byId("viewer").firstElementChild, { isEmbedded: true });
    this.wait(DEAL_MS);
  }

  get isPaused() {
    return this.timer === null;
  }

  wait(ms) {
    this.timer = setTimeout(() => this.advance(), ms);
  }

  advance() {
    const { step, last, turns } = this.playback;
    if (step === last) {
      this.stop();
      return this.onEnd();
    }
    const slowFrom = last - LAST_STEPS;
    const next = step < slowFrom ? Math.min(turns.find((turn) => turn > step) ?? last, slowFrom) : step + 1;
    this.playback.moveTo(next);
    this.wait(next === last ? VERDICT_MS : next < slowFrom ? TURN_MS : STEP_MS);
  }

  stop() {
    clearTimeout(this.timer);
    this.timer = null;
  }
}

function currentScene() {
  if (game) return "game";
  if (!knockout || knockout.shown === null) return "title";
  return isOver() && !isPastChampion ? "champion" : "bracket";
}

/** Draws the page. `fresh` is the number of a match whose result is new. */
function draw(fresh) {
  const scene = currentScene();
  document.body.dataset.scene = scene;
  const latest = scene === "title" || scene === "game" ? null : knockout.matches[knockout.shown - 1];
  const coming = scene === "bracket" ? knockout.matches[knockout.shown] : null;
  byId("result").replaceChildren(...(latest ? resultParts(latest) : []));
  byId("round").replaceChildren(...(coming ? ["Next: ", ...versus(coming)] : []));
  byId("bracket").replaceChildren(...(scene === "bracket" ? bracketColumns(knockout, fresh) : []));
  byId("champion-name").textContent = scene === "champion" ? latest.teams[latest.result.winner].alias : "";
  if (scene === "bracket") byId("bracket").style.setProperty("--rows", String(2 ** knockout.rounds));
  if (scene === "title") drawTitle();
  if (scene === "game") {
    byId("round").textContent = `${roundName(knockout, game.match.round)} · the deciding game`;
    byId("versus").replaceChildren(...versus(game.match));
  }
  drawButtons(scene);
  fit();
}

function versus({ teams: [upper, lower] }) {
  const team = (each) => element("span", "team", ...nameOf(knockout, each));
  return [team(upper), element("i", "", " vs "), team(lower)];
}

function drawTitle() {
  const progress = knockout?.progress;
  byId("sign-in").hidden = Boolean(signedIn());
  byId("subtitle").textContent = !progress
    ? "The show has not begun. This page will follow it."
    : progress.finished
      ? `${knockout.teams} teams. ${knockout.games} games a match. One champion.`
      : `Its games are being played: ${progress.games_played} of ${progress.games_total}. ${progress.waiting.join(" ")}`;
}

function drawButtons(scene) {
  const label = {
    title: "Show the draw",
    bracket: scene === "bracket" && isOver() ? "Show the champion" : "Next match",
    game: "Skip to the result",
    champion: "Show the bracket",
  }[scene];
  byId("next").hidden = !isPresenter() && (scene === "title" || !(game || isOver()));
  byId("next").lastElementChild.textContent = label;
  byId("back").hidden = scene === "title" || !(isPresenter() || game || knockout.shown);
  byId("back").lastChild.textContent = isPresenter() || game ? " Back" : " Watch the deciding game";
  byId("pause").hidden = !game;
  byId("pause").lastElementChild.textContent = game?.isPaused ? "Play" : "Pause";
}

/** Makes the names fit their boxes, and the viewer fill the screen. */
function fit() {
  fitNames(document.querySelector("main"));
  if (!game) return;
  const [screen, viewer] = [byId("screen"), byId("viewer")];
  viewer.style.setProperty("--zoom", "1");
  viewer.style.width = `${Math.min(screen.clientWidth, 900)}px`;
  game.playback.reserveCaptionHeight();
  // The viewer lays itself out for a desk. Give it the screen's shape, and then enlarge all of it.
  const zoom = Math.min(screen.clientWidth / viewer.offsetWidth, screen.clientHeight / viewer.offsetHeight);
  viewer.style.width = `${Math.min(screen.clientWidth / zoom, 1100)}px`;
  viewer.style.setProperty("--zoom", String(zoom));
}

function closeGame() {
  game?.stop();
  game = null;
  byId("viewer").replaceChildren();
}

async function watch(match) {
  const { html } = await call("GET", `${path}/matches/${match.number}/viewer`);
  document.body.dataset.scene = "game"; // The viewer measures itself as it starts.
  game = new DecidingGame(match, html, () => act("next"));
  draw();
}

async function show(shown) {
  const isNews = shown > knockout.shown;
  knockout = await call("POST", `${path}/show`, { body: { shown, id: knockout.id } });
  isPastChampion = false;
  closeGame();
  draw(isNews ? shown : null);
}

const COMMANDS = {
  async next() {
    if (game) return isPresenter() ? show(game.match.number) : COMMANDS.back();
    if (knockout.shown === null) return show(0);
    if (isOver()) {
      isPastChampion = !isPastChampion;
      return draw();
    }
    const match = knockout.matches[knockout.shown];
    return match.result.deciding_game === null ? show(match.number) : watch(match);
  },
  async back() {
    if (game) {
      closeGame();
      return draw();
    }
    if (!isPresenter()) return watch(knockout.matches[knockout.shown - 1]);
    return show(knockout.shown ? knockout.shown - 1 : null);
  },
  pause() {
    if (game.isPaused) game.wait(0);
    else game.stop();
    drawButtons("game");
  },
  "full-screen": () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
};

/** Does what a button says, unless it is hidden or the last press is still being answered. */
async function act(command) {
  if (isBusy || byId(command).hidden) return;
  isBusy = true;
  actions++;
  byId("problem").textContent = "";
  try {
    await COMMANDS[command]();
  } catch (refusal) {
    byId("problem").textContent = refusal.message;
  } finally {
    isBusy = false;
  }
}

/** Keeps up with the arena, where another browser may be presenting, or a new knockout may have been drawn. */
async function follow() {
  const before = actions;
  try {
    const now = await call("GET", path).catch((refusal) => (refusal.status === 404 ? null : Promise.reject(refusal)));
    const isChanged = JSON.stringify(now) !== JSON.stringify(knockout);
    if (!isBusy && actions === before && (isChanged || !now)) {
      const isOneOn = now?.id === knockout?.id && now?.shown === knockout?.shown + 1;
      if (now?.id !== knockout?.id || now?.shown !== knockout?.shown) closeGame();
      knockout = now;
      draw(isOneOn ? now.shown : null);
    }
    if (byId("problem").dataset.isOutage) byId("problem").textContent = byId("problem").dataset.isOutage = "";
  } catch (refusal) {
    byId("problem").textContent = byId("problem").dataset.isOutage = refusal.message;
  }
  setTimeout(follow, LOOK_EVERY_MS);
}

for (const command of Object.keys(COMMANDS)) {
  byId(command).addEventListener("click", (event) => {
    if (event.detail) byId(command).blur(); // Or Space would press this button again.
    act(command);
  });
}
document.addEventListener("keydown", (event) => {
  const command = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  const isForAControl = [" ", "Enter"].includes(event.key) && document.activeElement.matches("a, button");
  if (!command || isForAControl || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (!event.repeat) act(command); // A key that is held down must not give the whole show away.
});
addEventListener("resize", fit);
byId("full-screen").hidden = !document.fullscreenEnabled;
byId("confetti").append(
  ...Array.from({ length: CONFETTI }, () => {
    const piece = element("i", "");
    for (const name of ["--across", "--delay", "--spin"]) piece.style.setProperty(name, Math.random());
    return piece;
  }),
);
follow();
