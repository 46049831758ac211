// Starts a practice game with the chosen opponents, or leads back to the one under way.

import { gameUnderWay, startGame } from "./practice.js";

const form = document.forms.namedItem("new-game");
const [button, trouble] = ["button", "[role=alert]"].map((selector) => form.querySelector(selector));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  button.disabled = trouble.hidden = true;
  try {
    await startGame(new FormData(form).getAll("opponent").filter(Boolean));
  } catch (refusal) {
    trouble.textContent = refusal.message;
    button.disabled = trouble.hidden = false;
  }
});

function reset() {
  const resume = document.getElementById("resume");
  const game = gameUnderWay();
  resume.hidden = !game;
  resume.querySelector("a").href = `/play/${game?.id}`;
  button.disabled = false;
}
addEventListener("pageshow", reset); // The Back button brings the page back as it was left.
reset();
