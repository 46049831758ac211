// Lets the admin find an account, and rename, disable or delete it.

import { askAndSend } from "../site/actions.js";
import { allItems } from "../site/api.js";
import { attempt, fillText, onClick, showOutcome } from "../forms/forms.js";
import { counted, element } from "../forms/listings.js";

const MOST_SHOWN = 5;

const panel = document.getElementById("accounts-panel");
const search = panel.querySelector("input");
let accounts = [];

/** Lists the accounts, the newest first. */
export const showAccounts = () => attempt(panel, load);

export function findAccount(name) {
  search.value = name;
  draw();
  search.focus();
}

async function load() {
  accounts = (await allItems("/accounts")).reverse();
  draw();
}

function draw() {
  const wanted = search.value.trim().toLowerCase();
  const found = accounts.filter(({ name }) => name.toLowerCase().includes(wanted));
  found.sort((one, other) => Number(other.name.toLowerCase() === wanted) - Number(one.name.toLowerCase() === wanted));
  panel.querySelector(".entries").replaceChildren(...found.slice(0, MOST_SHOWN).map(rowOf));
  const more = found.length > MOST_SHOWN ? ` The newest ${MOST_SHOWN} are shown.` : "";
  fillText(panel, { found: `${counted(found.length, "account")}.${more}` });
}

function rowOf({ name, disabled }) {
  const button = (label, outcome, request) => {
    const made = element("button", { className: `button${label === "Delete" ? " danger" : ""}`, type: "button", ariaLabel: `${label} ${name}` }, label);
    onClick(made, panel, async () => {
      if (!(await askAndSend({ method: "PATCH", path: `/accounts/${encodeURIComponent(name)}`, ...request }))) return;
      await load();
      showOutcome(panel, `${name} is ${outcome}.`);
    });
    return made;
  };
  const buttons = [
    button("Rename", "renamed", { question: `A new name for ${name}:`, oldName: name }),
    disabled
      ? button("Enable", "enabled", { question: `Enable ${name}, and rate its bots' games again?`, body: { disabled: false } })
      : button("Disable", "disabled", { question: `Disable ${name}? Its bots' games leave everyone's ratings, and its tournaments are cancelled.`, body: { disabled: true } }),
    button("Delete", "deleted", { question: `Delete ${name}, with its bots' names, URLs, code and notes? This can't be undone.`, method: "DELETE" }),
  ];
  const link = element("a", { className: "name", href: `/bots?owner=${encodeURIComponent(name)}` }, element("bdi", {}, name));
  const badge = element("span", { className: "badge", hidden: !disabled }, "disabled");
  return element("div", { className: "spread" }, element("p", {}, link, " ", badge), element("div", { className: "buttons" }, ...buttons));
}

search.addEventListener("input", draw);
