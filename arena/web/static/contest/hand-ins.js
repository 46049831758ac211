// Sends a team's hand-ins and lists their receipts, for the team itself or for staff.
// `forTeam` is `{team}` where staff act for a team, and is otherwise empty.

import { allItems, call, download, pause } from "../site/api.js";
import { exactTime, shortTime } from "./common.js";
import { fillText, fromTemplate, onClick, onSubmit, showOutcome } from "../forms/forms.js";
import { arrange, element, hasChanged } from "../forms/listings.js";
import { zipFrom } from "../forms/uploads.js";

const LOOK_EVERY_MS = 700;

/** Runs a form that hands in. `onChange` is called when a hand-in has arrived, and when it has been checked. */
export function setUpHandIn(form, forTeam, onChange) {
  let newest;

  async function follow(receipt) {
    while (receipt.status === "pending" && receipt.id === newest) {
      await pause(LOOK_EVERY_MS);
      // A look that fails is only tried again, as in a restart.
      receipt = await call("GET", `/contest/hand-ins/${receipt.id}?${new URLSearchParams(forTeam)}`).catch(() => receipt);
      if (receipt.status === "pending" && receipt.message && receipt.id === newest) showOutcome(form, ...outcomeOf(receipt));
    }
    await onChange();
    if (receipt.id === newest) showOutcome(form, ...outcomeOf(receipt));
  }

  form.addEventListener("reset", () => (newest = null));
  onSubmit(form, async (values) => {
    newest = null;
    const receipt = await send(form, { ...values, ...forTeam }).catch((refusal) => {
      if (!refusal.status) onChange(); // It may have arrived, though the reply was lost.
      throw refusal;
    });
    // A browser won't read a chosen file again once it has been edited, and a second Enter must send nothing.
    for (const field of ["file", "bot", "address", "secret"]) form.elements[field].value = "";
    newest = receipt.id;
    if (receipt.status === "pending") {
      showOutcome(form, ...outcomeOf(receipt));
      onChange();
    }
    follow(receipt);
  });
}

/** Shows a form's controls for the way that teams hand in, `upload` or `address`. Importing a class may change it. */
export function showWayToHandIn(form, way) {
  for (const part of form.querySelectorAll("[data-way]")) part.hidden = part.disabled = part.dataset.way !== way;
}

async function send(form, { file, address, ...fields }) {
  if (file) {
    const query = new URLSearchParams({ ...fields, file_name: form.elements.file.files[0].name });
    return call("POST", `/contest/hand-ins?${query}`, { file: await zipFrom(form.elements.file) });
  }
  const body = { [address.includes("://") ? "url" : "bot"]: address.trim(), ...fields };
  return call("POST", "/contest/address-hand-ins", { body });
}

function outcomeOf(receipt) {
  const [sentence, tone] = outcomeOfCheck(receipt);
  const warnings = [
    receipt.late_for && `It was late for ${receipt.late_for}: it arrived at ${exactTime(receipt.arrived_at)}, after your deadline.`,
    receipt.status === "passed" && receipt.faults && receipt.message,
  ].filter(Boolean);
  const lines = receipt.status === "passed" ? [sentence, ...warnings] : [...warnings, sentence];
  return [lines.join("\n"), warnings.length && tone === "good" ? "warn" : tone];
}

function outcomeOfCheck({ number, status, message, arrived_at, appeal_in, counts_for: stages }) {
  if (status === "pending") return [`Hand-in ${number} arrived at ${exactTime(arrived_at)}, and waits for its check. ${message ?? ""}`, "info"];
  if (status !== "passed") return [`Hand-in ${number} ${status === "error" ? "has not been checked" : "did not pass"}, so the entry is what it was before.\n${message}`, "bad"];
  if (appeal_in) return [`Hand-in ${number} passed its check, and is for an appeal in ${appeal_in}. It plays once you make that appeal.`, "good"];
  if (!stages.length) return [`Hand-in ${number} passed its check, but counts for no stage now.`, "warn"];
  return [`Hand-in ${number} passed its check. It counts for: ${stages.join(", ")}.`, "good"];
}

/** Shows a team's hand-ins in `list`, the last first, and gives them. Rows that are open stay open. */
export async function showHandIns(list, forTeam) {
  const receipts = await allItems("/contest/hand-ins", forTeam);
  const old = [...list.querySelectorAll(":scope > :not(.outcome)")];
  if (hasChanged(list, receipts) || !old.length) {
    const rows = receipts.map((receipt) => fillRow(old.find((row) => row.dataset.id === receipt.id) ?? newRow(receipt, list, forTeam), receipt));
    arrange(list, rows.length ? rows : [element("p", { className: "faint" }, "Nothing has been handed in.")], old);
  }
  return receipts;
}

function newRow({ id, team, number }, list, forTeam) {
  const row = fromTemplate("hand-in-row");
  const path = `/contest/hand-ins/${id}/files?${new URLSearchParams(forTeam)}`;
  row.dataset.id = id;
  onClick(row.querySelector("button"), list, () => download(path, `${team}-hand-in-${number}.zip`));
  return row;
}

function fillRow(row, { id, number, hosting, file_name, status, message, sha256, arrived_at, late_for, counts_for }) {
  const stages = counts_for.join(", ");
  fillText(row, {
    id,
    title: `Hand-in ${number}`,
    file: file_name ?? "",
    when: shortTime(arrived_at) + (late_for ? `, late for ${late_for}` : ""),
    plays: stages && status === "passed" ? `plays in ${stages}` : "",
    stages: stages ? stages + (status === "pending" ? ", if it passes" : "") : "No stage",
    arrived: `${exactTime(arrived_at)}, by the arena's clock`,
    contents_are: sha256 ? "SHA-256" : "Hosting",
    contents: sha256 ?? hosting,
    message: message ?? "",
  });
  showCheck(row.querySelector(".badge"), status);
  row.querySelector("pre").hidden = !message;
  row.querySelector("button").hidden = !sha256 || status === "failed";
  return row;
}

/** Shows how a hand-in's check went, in a badge. */
export function showCheck(badge, status) {
  badge.textContent = { pending: "checking", error: "not checked" }[status] ?? status;
  badge.dataset.kind = { pending: "running", error: "fault" }[status] ?? status;
}
