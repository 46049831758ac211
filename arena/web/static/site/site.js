// Adds live updates, local times and owners' buttons to every page. Most pages can be read without it.

import { runAction } from "./actions.js";
import { signedIn } from "./api.js";
import { keepCurrent } from "./live.js";

const STALE = "The arena isn't answering, so this page may be out of date. It keeps trying.";
const pageError = document.getElementById("page-error");
const live = document.getElementById("live");

function showError(message) {
  pageError.hidden = !message;
  if (pageError.textContent !== message) pageError.textContent = message;
}

/** Shows times in the reader's zone, and the controls for what the reader owns. */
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
  showError(pageError.textContent === STALE ? STALE : "");
  if (!(target instanceof HTMLElement && target.dataset.action)) return;
  try {
    await runAction(target);
  } catch (refusal) {
    showError(refusal.message);
    pageError.scrollIntoView({ block: "nearest" });
  }
});

live.parentElement.hidden = !document.querySelector("main").dataset.refreshS;
keepCurrent({
  isPaused: () => !live.checked,
  prepare: personalize,
  onStale: (isStale) => (isStale || pageError.textContent === STALE) && showError(isStale ? STALE : ""),
});
personalize(document);
