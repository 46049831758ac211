// Has the arena analyse the game when the reader asks, and hands the result to the viewer.

import { call, pause } from "../site/api.js";

const ASK_EVERY_MS = 700;
const button = document.getElementById("analyse");
const trouble = document.getElementById("no-analysis");

async function analyse() {
  const label = button.textContent;
  Object.assign(button, { disabled: true, textContent: "Analysing…" });
  trouble.hidden = true;
  try {
    const ask = () => call("POST", `/games/${button.dataset.game}/analysis`, { key: null });
    let analysis = await ask();
    for (let pauseMs = ASK_EVERY_MS; analysis.status === "pending"; pauseMs = Math.min(pauseMs * 1.2, 5000)) {
      await pause(pauseMs);
      analysis = await ask();
    }
    document.querySelector(".tp-viewer").dispatchEvent(new CustomEvent("analysis", { detail: analysis }));
    history.replaceState(null, "", `?analysis${location.hash}`); // A reload or a copied link shows it too.
    button.hidden = true;
  } catch (refusal) {
    Object.assign(trouble, { hidden: false, textContent: refusal.message });
    Object.assign(button, { disabled: false, textContent: label });
  }
}

button.hidden = false;
button.addEventListener("click", analyse);
if (new URLSearchParams(location.search).has("analysis")) analyse();
