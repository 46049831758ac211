// Runs the form that starts a tournament.

import { Refusal, allItems, postOnce, signedIn } from "../site/api.js";
import { attempt, fromTemplate, onSubmit, readForm, writeForm } from "../forms/forms.js";

const form = document.getElementById("tournament-form");
const [everyone, picker, filter, choices, challenger] = ["everyone", "picker", "filter", "choices", "challenger"].map(
  (id) => document.getElementById(id),
);
/** The new tournament's address. Its page may be slow to load, and Start must not start another meanwhile. */
let startedAt = null;

const tickedNames = () => [...choices.querySelectorAll(":checked")].map((box) => box.value);
const isGauntlet = () => form.elements.format.value === "gauntlet";

/** Shows the controls that the format needs. Bots are fetched only if some must be picked: there may be hundreds. */
export async function showEntrants() {
  if (isGauntlet()) everyone.checked = false;
  everyone.disabled = isGauntlet();
  challenger.closest(".field").hidden = challenger.disabled = !isGauntlet();
  picker.hidden = everyone.checked;
  if (!picker.hidden) await attempt(picker, async () => listBots(await allItems("/bots")));
}

/** Fills the form in as it was last submitted, if the user has come back to this page. */
export async function restoreTournamentForm() {
  const submitted = history.state?.tournament;
  if (submitted?.account !== signedIn().name) return showEntrants();
  writeForm(form, submitted.values);
  everyone.checked = submitted.everyone;
  await showEntrants();
  challenger.value = submitted.challenger;
  for (const { control } of choices.children) control.checked = submitted.ticked.includes(control.value);
}

/** Keeps the form's contents in this page's history entry. The browser's own memory can't hold the fetched bots. */
function rememberForm() {
  const picks = { everyone: everyone.checked, challenger: challenger.value, ticked: tickedNames() };
  history.replaceState({ tournament: { account: signedIn().name, values: readForm(form), ...picks } }, "");
}

function listBots(bots) {
  const [ticked, chosen, me] = [new Set(tickedNames()), challenger.value, signedIn()];
  const isMine = (bot) => bot.owner === me?.name;
  const mayEnter = (bot) => bot.status !== "disabled" && (bot.entry === "anyone" || isMine(bot) || me?.admin);
  const offered = bots.filter(mayEnter).sort((a, b) => Number(isMine(b)) - Number(isMine(a)) || a.name.localeCompare(b.name));
  choices.replaceChildren(
    ...offered.map(({ name, status }) => {
      const choice = fromTemplate("choice", { name, status });
      Object.assign(choice.querySelector("input"), { value: name, checked: ticked.has(name) });
      Object.assign(choice.querySelector(".badge"), { hidden: status === "active" }).dataset.kind = status;
      return choice;
    }),
  );
  const options = offered.map(({ name }) => new Option(name, name, false, name === chosen));
  challenger.replaceChildren(new Option("Choose a bot", ""), ...options);
  applyFilter();
}

function applyFilter() {
  const wanted = filter.value.trim().toLowerCase();
  for (const choice of choices.children) choice.hidden = !choice.control.value.toLowerCase().includes(wanted);
}

/** Gives the request's `bots`. The API takes the first as a gauntlet's challenger. */
function entrants() {
  if (everyone.checked) return undefined;
  return isGauntlet() ? [...new Set([challenger.value, ...tickedNames()])] : tickedNames();
}

function parseRules(text) {
  try {
    return text && JSON.parse(text);
  } catch ({ message }) {
    throw new Refusal({ errors: { rules: [`This is not JSON. ${message}`] } });
  }
}

everyone.addEventListener("change", showEntrants);
form.elements.format.addEventListener("change", showEntrants);
filter.addEventListener("input", applyFilter);
filter.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
document.getElementById("tick-shown").addEventListener("click", () => {
  const boxes = [...choices.querySelectorAll("label:not([hidden]) input")];
  const checked = !boxes.every((box) => box.checked);
  for (const box of boxes) box.checked = checked;
});

// A bot may have been refused because it has retired since the list was fetched.
form.addEventListener("refused", showEntrants);
addEventListener("pageshow", () => (startedAt = null));

onSubmit(form, async ({ rules, ...settings }) => {
  if (!startedAt) {
    const body = { ...settings, bots: entrants(), rules: parseRules(rules) };
    startedAt = `/tournaments/${(await postOnce("/tournaments", body)).id}`;
    rememberForm();
  }
  location.assign(startedAt);
});
