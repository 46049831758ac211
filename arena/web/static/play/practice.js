// Calls the API's routes for practice games, and remembers the game under way and the pace in this browser.

import { Refusal, call, pause, withStorage } from "../site/api.js";

const KEPT_MS = 24 * 3600 * 1000;
const BUSY_PAUSES_MS = [200, 600, 1500];
const PATIENCE_MS = 20_000;

export const recall = (name) => withStorage((storage) => storage.getItem(`trash-pandas-${name}`));
export const remember = (name, value) => withStorage((storage) => storage.setItem(`trash-pandas-${name}`, value));

/** Starts a game and goes to its table. Throws a Refusal if it fails. */
export async function startGame(opponents) {
  const game = await call("POST", "/practice-games", { body: { opponents }, key: null });
  rememberGame(game, true);
  location.assign(`/play/${game.id}`);
}

/** Remembers the game to go back to. Only starting another, or moving in one, changes which that is. */
export function rememberGame({ id, result }, hasMoved) {
  const live = gameUnderWay();
  if (live && live.id !== id && (result || !hasMoved)) return;
  remember("practice-game", JSON.stringify(result ? null : { id, keptUntil: Date.now() + KEPT_MS }));
}

export function gameUnderWay() {
  const game = JSON.parse(recall("practice-game"));
  return game?.keptUntil > Date.now() ? game : null;
}

function withinPatience(request) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Refusal({ detail: "The arena isn't answering." })), PATIENCE_MS);
    request.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Sends a request about a game, and again a few times while the arena is busy with other people's moves. */
export async function callGame(method, path, body) {
  for (const pauseMs of [...BUSY_PAUSES_MS, null]) {
    try {
      return await withinPatience(call(method, `/practice-games/${path}`, { body, key: null }));
    } catch (refusal) {
      if (refusal.status !== 429 || pauseMs === null) throw refusal;
      await pause(pauseMs);
    }
  }
}
