// The cards of one's own bots: checks, faults, versions and changes.

import { call } from "./api.js";
import { attempt, fill, onSubmit, stamp, tell, write } from "./forms.js";

const FAULTS_AT_ONCE = 10;
const list = document.getElementById("my-bots");
const none = document.getElementById("no-bots");
const botOf = new WeakMap();

const pathOf = (card) => `/bots/${encodeURIComponent(botOf.get(card).name)}`;
const spelled = (name) => name.replaceAll("_", " ");

export function showBots(bots) {
  list.replaceChildren();
  none.hidden = false;
  bots.forEach(showBot);
}

/** Gives its card, which is made if there is none yet. */
export function showBot(bot) {
  const card = [...list.children].find((card) => botOf.get(card).name === bot.name) ?? addCard();
  botOf.set(card, bot);
  card.ariaLabel = bot.name;
  fill(card.querySelector("header"), bot);
  card.querySelector("a.name").href = pathOf(card);
  card.querySelector(".badge").dataset.kind = bot.status;
  return card;
}

/** Gives the button that opens it. */
export function openPane(card, name) {
  closePane(card);
  const [button, pane] = [card.querySelector(`[data-pane="${name}"]`), stamp(`${name}-pane`)];
  button.ariaExpanded = "true";
  card.append(pane);
  PANES[name](card, pane);
  return button;
}

function closePane(card) {
  card.querySelector(".pane")?.remove();
  for (const button of card.querySelectorAll("[data-pane]")) button.ariaExpanded = "false";
}

function addCard() {
  const card = stamp("bot-card");
  for (const button of card.querySelectorAll("[data-pane]")) {
    button.addEventListener("click", () => {
      if (button.ariaExpanded === "true") closePane(card);
      else openPane(card, button.dataset.pane);
    });
  }
  none.hidden = true;
  list.prepend(card);
  return card;
}

function check(card, pane) {
  attempt(pane, async () => {
    const { checks } = await call("POST", `${pathOf(card)}/check`);
    for (const { name, ok, latency_ms, detail } of checks) {
      const verdict = ok ? "passed" : "failed";
      const row = stamp("finding", { verdict, name: spelled(name), took: `${latency_ms || "<1"} ms`, detail });
      row.querySelector(".badge").dataset.kind = verdict;
      pane.querySelector(".findings").append(row);
    }
    const failed = checks.filter((finding) => !finding.ok).length;
    if (failed) tell(pane, `It failed ${failed} of ${checks.length} checks.`, "bad");
    else tell(pane, `It passed all ${checks.length} checks.`);
    showBot(await call("GET", pathOf(card)));
  });
}

function faults(card, pane) {
  const older = pane.querySelector("button");
  let query = `?limit=${FAULTS_AT_ONCE}`;

  async function readMore() {
    const page = await call("GET", `${pathOf(card)}/faults${query}`);
    const rows = page.items.map(faultRow);
    older.before(...rows);
    if (!older.hidden) rows[0]?.querySelector("summary").focus();
    if (!pane.querySelector(".fault")) tell(pane, "It has no faults on record.");
    query = page.next && new URL(page.next).search;
    older.hidden = !query;
  }

  older.addEventListener("click", () => attempt(pane, readMore));
  attempt(pane, readMore);
}

function faultRow({ game, seat, decision, fault, detail, request, reply, at }) {
  const row = stamp("fault", {
    fault: spelled(fault),
    detail,
    decision,
    game,
    at: new Date(at).toLocaleString(),
    request: JSON.stringify(request, null, 2),
    reply: reply || "(nothing)",
  });
  row.querySelector("a").href = `/games/${game}#seat=${seat}&decision=${decision}`;
  return row;
}

function version(card, form) {
  onSubmit(form, async (body) => {
    const bot = await call("POST", `${pathOf(card)}/versions`, { body });
    showBot(bot);
    form.reset();
    tell(form, `Version ${bot.version} starts a new rating.`);
  });
}

function edit(card, form) {
  const unsign = form.querySelector("[data-unsign]");

  function show(bot) {
    write(form, { ...bot, secret: "", keep_version: false });
    unsign.checked = false;
    unsign.parentElement.hidden = !bot.signed;
  }

  show(botOf.get(card));
  onSubmit(form, async (given) => {
    const body = { description: "", ...(unsign.checked && { secret: null }), ...given };
    const bot = await call("PATCH", pathOf(card), { body });
    showBot(bot);
    show(bot);
    tell(form, "Saved.");
  });
  form.querySelector(".danger").addEventListener("click", () => {
    if (!confirm(`Retire ${botOf.get(card).name}? Its games stay, and you can register its name again.`)) return;
    attempt(form, async () => {
      await call("DELETE", pathOf(card));
      card.remove();
      none.hidden = list.children.length > 0;
      document.getElementById("me").focus();
    });
  });
}

const PANES = { check, faults, version, edit };
