// What every page does. Only the account page and the replay viewer need a script to be read.

import { call, signedIn } from "./api.js";
import { keepCurrent } from "./live.js";

const STALE = "The arena isn't answering, so this page may be out of date. It keeps trying.";
const trouble = document.getElementById("trouble");
const live = document.getElementById("live");

function report(message) {
  trouble.hidden = !message;
  if (trouble.textContent !== message) trouble.textContent = message;
}

function personalize(page) {
  for (const time of page.querySelectorAll("time[data-local]")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });
  }
  const me = signedIn();
  for (const control of page.querySelectorAll("[data-owner]")) {
    control.hidden = !(me?.admin || me?.name === control.dataset.owner);
  }
}

document.addEventListener("click", async ({ target }) => {
  report(trouble.textContent === STALE ? STALE : "");
  const id = target.dataset?.cancel;
  if (!id || !confirm("Cancel this tournament? The games that have begun are played out.")) return;
  try {
    await call("POST", `/tournaments/${id}/cancel`);
    location.reload();
  } catch (refusal) {
    report(refusal.message);
  }
});

live.parentElement.hidden = !document.querySelector("main").dataset.refreshS;
keepCurrent({
  isPaused: () => !live.checked,
  prepare: personalize,
  onTrouble: (isStale) => (isStale || trouble.textContent === STALE) && report(isStale ? STALE : ""),
});
personalize(document);
