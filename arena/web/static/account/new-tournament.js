// Runs the form that starts a tournament.

import { Refusal, allItems, postOnce, signedIn } from "../site/api.js";
import { attempt, fromTemplate, onSubmit, readForm, writeForm } from "../forms/forms.js";
import { counted } from "../forms/listings.js";

const form = document.getElementById("tournament-form");
const [everyone, picker, filter, choices, challenger] = ["everyone", "picker", "filter", "choices", "challenger"].map(
  (id) => document.getElementById(id),
);
/** The new tournament's address. Its page may be slow to load, and Start must not start another meanwhile. */
let startedAt = null;
let allBots = [];

const tickedNames = () => [...choices.querySelectorAll(":checked")].map((box) => box.value);
const isMine = (bot) => bot.owner === signedIn()?.name;
const mayEnter = (bot) => bot.status !== "disabled" && (bot.entry === "anyone" || isMine(bot) || signedIn()?.admin);
const isGauntlet = () => form.elements.format.value === "gauntlet";

/** Shows the controls that the format needs, and the bots to pick from if some must be picked. */
export async function showEntrants() {
  if (isGauntlet()) everyone.checked = false;
  everyone.disabled = isGauntlet();
  challenger.closest(".field").hidden = challenger.disabled = !isGauntlet();
  picker.hidden = everyone.checked;
  await attempt(picker, async () => {
    allBots = await allItems("/bots");
    if (!picker.hidden) listBots(allBots);
  });
  showGameCount();
}

/** Says how many games the form would start, counted as in arena/core/schedule.py. */
function showGameCount() {
  const { format, table_size: size, rounds, one_per_owner, timeout_ms } = readForm(form);
  const canPlay = (bot) => bot.status === "active" && mayEnter(bot) && bot.min_timeout_ms <= timeout_ms;
  const named = entrants();
  const entered = allBots.filter((bot) => (named ? named.includes(bot.name) : canPlay(bot)));
  const bots = one_per_owner ? new Set(entered.map((bot) => bot.owner)).size : entered.length;
  const tables = { round_robin: choose(bots, size), gauntlet: choose(bots - 1, size - 1), sampled: Math.floor(bots / size) };
  const games = tables[format] * size * rounds;
  const said = games > 0 ? `This starts ${counted(games, "game")} among ${counted(bots, "bot")}.` : "";
  document.getElementById("games-to-start").textContent = said;
}

/** Counts the ways to choose `some` of `all`. */
const choose = (all, some) => (some ? (choose(all - 1, some - 1) * Math.max(0, all)) / some : 1);

/** Fills the form in as it was last submitted, if the user has come back to this page. */
export async function restoreTournamentForm() {
  const submitted = history.state?.tournament;
  if (submitted?.account !== signedIn().name) return showEntrants();
  writeForm(form, submitted.values);
  everyone.checked = submitted.everyone;
  await showEntrants();
  challenger.value = submitted.challenger;
  for (const { control } of choices.children) control.checked = submitted.ticked.includes(control.value);
  showGameCount();
}

/** Keeps the form's contents in this page's history entry. The browser's own memory can't hold the fetched bots. */
function rememberForm() {
  const picks = { everyone: everyone.checked, challenger: challenger.value, ticked: tickedNames() };
  history.replaceState({ tournament: { account: signedIn().name, values: readForm(form), ...picks } }, "");
}

function listBots(bots) {
  const [ticked, chosen] = [new Set(tickedNames()), challenger.value];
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

form.addEventListener("input", showGameCount);
everyone.addEventListener("change", showEntrants);
form.elements.format.addEventListener("change", showEntrants);
filter.addEventListener("input", applyFilter);
filter.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
document.getElementById("tick-shown").addEventListener("click", () => {
  const boxes = [...choices.querySelectorAll("label:not([hidden]) input")];
  const checked = !boxes.every((box) => box.checked);
  for (const box of boxes) box.checked = checked;
  showGameCount();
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
