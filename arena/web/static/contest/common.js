// What the contest's pages share: who is reading, the arena's clock, and looking again from time to time.

import { Refusal, call, signedIn } from "../site/api.js";
import { showOutcome } from "../forms/forms.js";
import { counted, notice } from "../forms/listings.js";

/** @type {[string, number][]} */
const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60], ["second", 1]];
const SOON_S = 3600;

/** How far the arena's clock is ahead of this computer's. */
let aheadMs = 0;

export const stagePath = (name) => `/contest/stages/${encodeURIComponent(name)}`;

/** Gives the contest's stages, as anyone or as `staff` see them, and sets the clock by which the time left is shown. */
export async function readContest({ staff = false } = {}) {
  const contest = await call("GET", "/contest", staff ? {} : { key: null });
  aheadMs = Date.parse(contest.now) - Date.now();
  return contest;
}

/** Gives the reader's account, or null if they have not signed in or their key has been replaced. */
export async function readMe() {
  if (!signedIn()) return null;
  return call("GET", "/me").catch((refusal) => (refusal.status === 401 ? null : Promise.reject(refusal)));
}

export const whyNotInContest = (me) => (me.alias || me.staff ? "" : "That key is not a team's. Use the one that staff sent you.");

export const secondsUntil = (moment) => (new Date(moment).getTime() - Date.now() - aheadMs) / 1000;

/** Gives a function that writes moments. Making a format is slow, and the staff's page writes thousands. */
function timeWriter(parts) {
  const { format } = new Intl.DateTimeFormat([], { day: "numeric", month: "short", hour: "numeric", minute: "2-digit", ...parts });
  return (moment) => format(new Date(moment));
}
export const shortTime = timeWriter({});
export const fullTime = timeWriter({ weekday: "short", year: "numeric", timeZoneName: "short" });
export const exactTime = timeWriter({ year: "numeric", second: "2-digit", timeZoneName: "short" });

/** Rewrites the RFC 3339 times in one of the arena's sentences. */
export const withLocalTimes = (sentence) => sentence.replace(/\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)/g, (moment) => fullTime(moment));

/** Writes a moment as an <input type="datetime-local"> holds it. */
export function toLocalInput(moment) {
  const date = new Date(moment);
  return new Date(date.getTime() - 60_000 * date.getTimezoneOffset()).toISOString().slice(0, 16);
}

/** Gives the end of the minute that was typed, since a deadline of "23:59" takes in that whole minute. */
export const fromLocalInput = (text) => new Date(new Date(text).getTime() + 59_999).toISOString();

/** Writes a length of time in its two largest units, as in "2 days 3 hours". */
export function duration(seconds) {
  const whole = Math.max(1, Math.floor(seconds));
  const counts = UNITS.map(([unit, size], place) => [Math.floor((whole % (UNITS[place - 1]?.[1] ?? Infinity)) / size), unit]);
  const first = counts.findIndex(([count]) => count);
  return counts.slice(first, first + 2).filter(([count]) => count).map(([count, unit]) => counted(count, unit)).join(" ");
}

/** Has `slot` count down to a deadline. A stage that has been played is closed, whatever its deadline. */
export function showTimeLeft(slot, deadline, isPlayed = false) {
  const left = isPlayed ? -1 : secondsUntil(deadline);
  const text = left < 0 ? "closed" : `${duration(left)} left`;
  Object.assign(slot.dataset, { deadline, kind: left < 0 ? "closed" : left < SOON_S ? "waiting" : "running" });
  if (slot.textContent !== text) slot.textContent = text;
}
setInterval(() => {
  for (const slot of document.querySelectorAll("[data-deadline]:not([data-kind=closed])")) showTimeLeft(slot, slot.dataset.deadline);
}, 1000);

export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;

/** Warns staff of each row whose entry chooses as a house bot does. `nameOf` says whose a row is. */
export const copyWarnings = (rows, nameOf) =>
  rows.filter((row) => row.plays_like).map((row) => notice("warn", `The entry of ${nameOf(row)} chooses as the house bot ${row.plays_like} does.`));

export const progressOf = (table) => `${table.games_played.toLocaleString()} of ${counted(table.games_total, "game")} have been played.`;

/**
 * Gives a function that runs `look` now, and again after as many seconds as `look` gives, if it gives any.
 * Looks take turns, so an old reply never overwrites a newer one. A failure is shown in `root`, and tried again.
 */
export function watcher(root, look) {
  let timer;
  let last = Promise.resolve();

  async function lookOnce() {
    clearTimeout(timer);
    let waitS = 5;
    try {
      waitS = await look();
      showOutcome(root, "");
    } catch (error) {
      if (!(error instanceof Refusal)) return reportError(error);
      showOutcome(root, `${error.message} What is shown may be out of date.`, "bad");
    }
    if (waitS) timer = setTimeout(() => document.hidden || lookNow(), 1000 * waitS);
  }

  const lookNow = () => (last = last.then(lookOnce));
  document.addEventListener("visibilitychange", () => document.hidden || lookNow());
  return lookNow;
}
