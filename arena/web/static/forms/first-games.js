// Says how a bot's new version gets games, and starts some where the ladder won't.

import { Refusal, allItems, botPath, call, postOnce } from "../site/api.js";
import { element } from "./listings.js";

const GAMES = 100;
const MOST_OPPONENTS = 5;

/** Adds the advice to `part`, with a button if the ladder won't play the bot. The page says if there is a ladder. */
export async function offerFirstGames(part, name) {
  const bot = await call("GET", botPath(name)).catch(() => null);
  if (bot?.joins_ladder && document.querySelector("[data-has-ladder]")) {
    part.append(element("p", {}, `The ladder gives it games by itself${bot.status === "active" ? ", within a minute or so" : ", once it answers again"}.`));
    return;
  }
  const button = element("button", { className: "button primary", type: "button" }, `Play ${GAMES} games`);
  button.dataset.firstGames = name;
  part.append(element("p", {}, "Nothing plays it by itself here. ", button), element("p", { className: "notice bad", role: "alert", hidden: true }));
}

/** Starts a gauntlet, against the admin's bots first, which the house bots are. Gives its address. */
async function startGauntlet(name) {
  const active = await allItems("/bots", { status: "active" });
  const opponents = active
    .filter((bot) => bot.name !== name && bot.joins_ladder)
    .sort((a, b) => Number(b.owner === "admin") - Number(a.owner === "admin"))
    .slice(0, MOST_OPPONENTS);
  if (!opponents.length) throw new Refusal({ detail: "No other bot here can play it now. Add a second one, and try again." });
  const rounds = Math.ceil(GAMES / 2 / opponents.length);
  const bots = [name, ...opponents.map((bot) => bot.name)];
  return `/tournaments/${(await postOnce("/tournaments", { bots, rounds, format: "gauntlet" })).id}`;
}

// On the document, since a live page may put a copy in the button's place.
document.addEventListener("click", async ({ target: button }) => {
  if (!(button instanceof HTMLButtonElement && button.dataset.firstGames)) return;
  button.disabled = true;
  try {
    location.assign(await startGauntlet(button.dataset.firstGames));
  } catch (refusal) {
    Object.assign(button.parentElement.nextElementSibling, { hidden: false, textContent: refusal.message });
    button.disabled = false;
  }
});
