// The form that starts a tournament.

import { Refusal, call, everything } from "./api.js";
import { attempt, onSubmit, stamp } from "./forms.js";

const form = document.getElementById("tournament-form");
const [everyone, filter, choices, challenger] = ["everyone", "filter", "choices", "challenger"].map((id) =>
  document.getElementById(id),
);

const chosen = () => [...choices.querySelectorAll(":checked")].map((box) => box.value);
const isGauntlet = () => form.elements.format.value === "gauntlet";

/** There may be hundreds of bots, so they are fetched only when some must be picked. */
export function offerEntrants() {
  // The API takes a gauntlet's challenger as the first of the named bots.
  if (isGauntlet()) everyone.checked = false;
  everyone.disabled = isGauntlet();
  challenger.closest(".field").hidden = challenger.disabled = !isGauntlet();
  document.getElementById("picker").hidden = everyone.checked;
  if (!everyone.checked) attempt(form, async () => listBots(await everything("/bots")));
}

function listBots(bots) {
  const [ticked, first] = [new Set(chosen()), challenger.value];
  const able = bots.filter((bot) => bot.status !== "disabled").sort((a, b) => a.name.localeCompare(b.name));
  choices.replaceChildren(
    ...able.map(({ name, status }) => {
      const choice = stamp("choice", { name, status: status === "active" ? "" : status });
      Object.assign(choice.querySelector("input"), { value: name, checked: ticked.has(name) });
      return choice;
    }),
  );
  challenger.replaceChildren(...able.map(({ name }) => new Option(name, name, false, name === first)));
  narrow();
}

function narrow() {
  const wanted = filter.value.trim().toLowerCase();
  for (const choice of choices.children) choice.hidden = !choice.control.value.toLowerCase().includes(wanted);
}

function entrants() {
  if (everyone.checked) return undefined;
  return isGauntlet() ? [...new Set([challenger.value, ...chosen()])] : chosen();
}

function rulesFrom(text) {
  try {
    return text && JSON.parse(text);
  } catch ({ message }) {
    throw new Refusal({ errors: { rules: [`This is not JSON. ${message}`] } });
  }
}

everyone.addEventListener("change", offerEntrants);
form.elements.format.addEventListener("change", offerEntrants);
filter.addEventListener("input", narrow);
filter.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
document.getElementById("tick-shown").addEventListener("click", () => {
  const boxes = [...choices.querySelectorAll("label:not([hidden]) input")];
  const checked = !boxes.every((box) => box.checked);
  for (const box of boxes) box.checked = checked;
});

onSubmit(form, async ({ rules, ...settings }) => {
  const body = { ...settings, bots: entrants(), rules: rulesFrom(rules) };
  const { id } = await call("POST", "/tournaments", { body });
  location.assign(`/tournaments/${id}`);
});
