// Calls the API's routes for practice games, and remembers the game under way and the pace in this browser.

import { call, withStorage } from "../site/api.js";

const BUSY_PAUSES_MS = [200, 600, 1500];

export const recall = (name) => withStorage((storage) => storage.getItem(`trash-pandas-${name}`));
export const remember = (name, value) => withStorage((storage) => storage.setItem(`trash-pandas-${name}`, value));

/** Starts a game and goes to its table. Throws a Refusal if it fails. */
export async function startGame(opponents) {
  const { id } = await call("POST", "/practice-games", { body: { opponents }, key: null });
  location.assign(`/play/${id}`);
}

/** Sends a request about a game, and again a few times while the arena is busy with other people's moves. */
export async function callGame(method, path, body) {
  for (const pauseMs of [...BUSY_PAUSES_MS, null]) {
    try {
      return await call(method, `/practice-games/${path}`, { body, key: null });
    } catch (refusal) {
      if (refusal.status !== 429 || pauseMs === null) throw refusal;
      await new Promise((resume) => setTimeout(resume, pauseMs));
    }
  }
}
