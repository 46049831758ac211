// Draws a card for each of one's own bots, with panes to check it, read its faults, give it a version and edit it.

import { Refusal, botPath, call, postOnce } from "../site/api.js";
import { setUpFaults } from "../forms/faults.js";
import { attempt, fillText, fromTemplate, onSubmit, readForm, showOutcome, whenIdle, withCode, writeForm } from "../forms/forms.js";
import { showEntrants } from "./new-tournament.js";
import { setUpPanes, showOnlyPane } from "../forms/panes.js";
import { setUpUploads } from "../forms/uploads.js";

const WHERE_IT_RUNS = {
  connected: "It plays from your computer, while “panda connect” is running.",
  uploaded: "Uploaded: it runs on the arena.",
};
const list = document.getElementById("my-bots");
const noBots = document.getElementById("no-bots");

const spelled = (name) => name.replaceAll("_", " ");
const cardOf = (name) => [...list.children].find((card) => card.dataset.bot === name);

/** The API gives the field `url`, if only as null, to a bot's owner and the admin alone. */
export const isMine = (bot) => bot?.url !== undefined;

/** Shows these bots and no others. The cards that stay keep their panes, and what is typed in them. */
export function showBots(bots) {
  for (const card of [...list.children]) {
    if (!bots.some((bot) => bot.name === card.dataset.bot)) card.remove();
  }
  bots.forEach(showBot);
  noBots.hidden = bots.length > 0;
}

/** Updates the statuses alone, so that a reply which is a moment old can't undo what its owner has just changed. */
export function showStatuses(bots) {
  for (const { name, status } of bots) {
    const badge = cardOf(name)?.querySelector("header .badge");
    if (badge && badge.textContent !== status) badge.textContent = badge.dataset.kind = status;
  }
}

/** Updates a bot's card, or makes one, and gives it. */
export function showBot(bot) {
  const card = cardOf(bot.name) ?? addCard(bot.name);
  fillText(card.querySelector("header"), { ...bot, where: bot.url ?? WHERE_IT_RUNS[bot.hosting] });
  showPartsFor(card, bot.hosting);
  card.querySelector(".badge").dataset.kind = bot.status;
  card.dataset.version = bot.version;
  card.dispatchEvent(new CustomEvent("botchange", { detail: bot }));
  return card;
}

/** Hides and disables the parts of a card whose `data-hostings` don't include the bot's. */
function showPartsFor(card, hosting) {
  for (const part of card.querySelectorAll("[data-hostings]")) {
    part.hidden = part.disabled = !part.dataset.hostings.split(" ").includes(hosting);
    if (part.hidden && part.ariaExpanded === "true") showOnlyPane(card, null);
  }
}

function addCard(botName) {
  const card = fromTemplate("bot-card");
  card.ariaLabel = card.dataset.bot = botName;
  card.querySelector("a.name").href = botPath(botName);
  setUpPanes(card, (name, pane) => SET_UP_PANE[name](card, pane, botPath(botName)));
  noBots.hidden = true;
  list.prepend(card);
  return card;
}

function setUpCheck(card, pane, path) {
  const findings = pane.querySelector(".findings");

  async function check() {
    findings.replaceChildren();
    const { checks } = await call("POST", `${path}/check`);
    findings.append(...checks.map(findingRow));
    const failed = checks.filter((finding) => !finding.ok).length;
    if (failed) showOutcome(pane, `It failed ${failed} of ${checks.length} checks.`, "bad");
    else showOutcome(pane, `It passed all ${checks.length} checks.`);
  }

  pane.addEventListener("open", async () => {
    if (pane.ariaBusy === "true") return;
    await attempt(pane, check);
    await refreshCard(card, path);
  });
}

/** Reads a card's bot again. If that fails the card stays as it is, and the next request says why. */
async function refreshCard(card, path) {
  const bot = await call("GET", path).catch(() => null);
  if (isMine(bot) && card.isConnected) showBot(bot);
}

function findingRow({ name, ok, latency_ms, detail }) {
  const verdict = ok ? "passed" : "failed";
  const row = fromTemplate("finding", { verdict, name: spelled(name), took: `${latency_ms || "<1"} ms` });
  row.querySelector(".badge").dataset.kind = verdict;
  row.querySelector("p").append(...withCode(detail));
  return row;
}

function setUpBotsFaults(card, pane, path) {
  const nameVersion = (version) => `v${version}${version < Number(card.dataset.version) ? ", an earlier one:" : ":"}`;
  const showFaults = setUpFaults(pane, nameVersion);
  pane.addEventListener("open", () => {
    // A version's page links here, for its own faults alone.
    const link = new URLSearchParams(location.hash.slice(1));
    const version = link.get("faults") === card.dataset.bot && link.get("version");
    showFaults(`${path}/faults`, (game) => `/games/${game}`, version ? { version } : {});
  });
}

function setUpNewVersion(card, form, path) {
  onSubmit(form, async (body) => {
    const bot = await postOnce(`${path}/versions`, body);
    form.reset();
    showBot(bot);
    showOutcome(card, `Version ${bot.version} starts a new rating.`);
    if (form.hidden) return;
    // With the form closed, a second Enter can't start another version.
    showOnlyPane(card, null);
    card.querySelector('button[data-pane="version"]').focus();
  });
}

function setUpBotsUploads(card, pane, path) {
  pane.addEventListener("open", setUpUploads(pane, `${path}/uploads`, card.dataset.bot));
}

function setUpEdit(card, form, path) {
  /** What the form would hold if nothing had been edited. */
  let unedited = readForm(form);

  const edits = () => Object.fromEntries(Object.entries(readForm(form)).filter(([name, value]) => name in unedited && value !== unedited[name]));

  function showSettings(bot) {
    const kept = edits();
    writeForm(form, { ...bot, url: bot.url ?? "", secret: "", keep_version: false, unsign: false });
    unedited = readForm(form);
    writeForm(form, kept);
    form.elements.unsign.parentElement.hidden = !bot.signed;
  }

  /** Sends only the edited fields, so that changes made elsewhere are not undone. */
  async function save() {
    const sent = readForm(form);
    const { unsign, ...body } = edits();
    if (unsign && body.secret) throw new Refusal({ errors: { secret: ["Give a new one, or stop signing, but not both."] } });
    if (unsign) body.secret = null;
    // The API checks the bot with a new secret only if the URL comes with it.
    if ("secret" in body) body.url ??= (await call("GET", path)).url;
    const bot = await call("PATCH", path, { body });
    unedited = sent;
    showBot(bot);
    if (Object.keys(edits()).length) showOutcome(form, "Saved, but not what you have changed since.", "warn");
    else showOutcome(form, "Saved.");
  }

  async function retire() {
    await whenIdle(form);
    await call("DELETE", path);
    card.remove();
    noBots.hidden = list.children.length > 0;
    document.getElementById("me").focus();
    showEntrants();
  }

  card.addEventListener("botchange", ({ detail: bot }) => showSettings(bot));
  form.addEventListener("open", () => whenIdle(form).then(() => refreshCard(card, path)));
  onSubmit(form, save);
  form.querySelector(".danger").addEventListener("click", () => {
    if (confirm(`Retire ${card.dataset.bot}? Its games stay, and you can register its name again.`)) attempt(card, retire);
  });
}

const SET_UP_PANE = {
  check: setUpCheck,
  faults: setUpBotsFaults,
  version: setUpNewVersion,
  uploads: setUpBotsUploads,
  edit: setUpEdit,
};
