// Sends a bot's files, and lists uploads with their receipts, failures and downloads.

import { Refusal, botPath, call, download } from "../site/api.js";
import { offerFirstGames } from "./first-games.js";
import { attempt, fillText, fromTemplate, onSubmit, showOutcome } from "./forms.js";
import { counted, element } from "./listings.js";
import { zipOne } from "./zip.js";

const UPLOADS_AT_ONCE = 5;
const LOOK_EVERY_MS = 700;
const NO_NAME = "A name has only letters, digits, '-', '_' and '.', and starts with a letter or a digit.";

const inUnits = (bytes) => (bytes >= 1e6 ? `${(bytes / 1e6).toFixed(1)} MB` : counted(bytes, "byte"));
const aboutFile = (message) => new Refusal({ errors: { file: [message] } });

/**
 * Runs the upload form and the list in `part`, and gives a function that reads the list afresh.
 * When an upload passes, an `uploadpassed` event bubbles up from `part`, with the upload as its detail.
 */
export function setUpUploads(part, listPath, botName = null) {
  const form = part.querySelector("form");
  const list = part.querySelector(".uploads");
  const older = list.querySelector(":scope > button");
  let nextQuery;

  async function readPage(query, keepsRows) {
    const page = await call("GET", listPath + query);
    if (!keepsRows) for (const row of list.querySelectorAll(".upload")) row.remove();
    const rows = page.items.map((upload) => uploadRow(upload, list));
    older.before(...rows);
    if (keepsRows) rows[0]?.querySelector("summary").focus();
    nextQuery = page.next && new URL(page.next).search;
    older.hidden = !nextQuery;
  }

  const readNewest = () => attempt(list, () => readPage(`?limit=${UPLOADS_AT_ONCE}`, false));

  async function send({ name = botName, file: _, ...query }) {
    if (/\/|^\.*$/.test(name.trim())) throw new Refusal({ errors: { name: [NO_NAME] } }); // No address can hold it.
    const file = await zipFrom(form.elements.file);
    const path = `${botPath(name.trim())}/uploads?${new URLSearchParams(query)}`;
    const upload = await call("POST", path, { file }).catch((refusal) => {
      if (!refusal.status) readNewest(); // It may have arrived, though the reply was lost.
      throw refusal;
    });
    // The others describe these files alone, and a browser won't read a chosen file again once it has been edited.
    for (const field of ["file", "label", "bot"]) form.elements[field].value = "";
    form.querySelector(".next-step").replaceChildren();
    const row = uploadRow(upload, list);
    list.querySelector(":scope > .outcome").after(row);
    row.open = true;
    row.addEventListener("checked", ({ detail }) => showResult(form, detail));
    showOutcome(form, "It has arrived, and the arena is checking it.", "info");
  }

  older.addEventListener("click", () => attempt(list, () => nextQuery && readPage(nextQuery, true)));
  onSubmit(form, send);
  return readNewest;
}

function showResult(form, { status, name, version, message }) {
  if (status === "passed") showNextStep(form.querySelector(".next-step"), name, Boolean(message));
  if (status === "passed") showOutcome(form, message ? `${name} passed its check. ${message}` : `${name} passed its check, and is now version ${version}.`);
  else showOutcome(form, `It ${status === "error" ? "has not been checked" : "did not pass"}, so nothing has changed. The reason is below.`, "bad");
}

/** Leads to the bot's page, and for a version with no games yet, says how to get some. */
function showNextStep(part, name, hasPlayed) {
  const page = element("a", { href: `${botPath(name)}#habits` }, "Its page");
  part.replaceChildren(element("p", {}, page, " shows why it loses, from its games."));
  if (!hasPlayed) offerFirstGames(part, name);
}

/** Gives the chosen file as a zip. The arena unpacks a tar that is all that a zip holds. */
export async function zipFrom(input) {
  const [{ name }] = input.files;
  const buffer = await readChosen(input, "If it is a folder, zip it. If you have edited it, choose it again.");
  return new Blob([/\.zip$/i.test(name) ? buffer : zipOne(name, new Uint8Array(buffer))], { type: "application/zip" });
}

export const csvFrom = async (input) => new Blob([await readChosen(input, "If you have edited it, choose it again.")], { type: "text/csv" });

/** Reads the chosen file. One that is too large is refused here, to save the wait. */
function readChosen(input, advice) {
  const [file] = input.files;
  const most = Number(input.dataset.maxBytes);
  if (file.size > most) throw aboutFile(`It is ${inUnits(file.size)}, and the limit is ${inUnits(most)}.`);
  return file.arrayBuffer().catch(() => {
    throw aboutFile(`It can't be read. ${advice}`);
  });
}

function uploadRow(upload, list) {
  const row = fromTemplate("upload-row");
  row.querySelector("button").addEventListener("click", () => {
    const { name, version } = upload;
    const path = `${botPath(name)}/versions/${version}/files`;
    attempt(list, () => download(path, `${name}-v${version}.zip`));
  });

  /** Looks again until it has been checked. A look that fails is only tried again, as in a restart. */
  async function follow() {
    if (!row.isConnected) return;
    upload = await call("GET", `/uploads/${upload.id}`).catch(() => upload);
    fillRow(row, upload);
    if (upload.status === "pending") return setTimeout(follow, LOOK_EVERY_MS);
    row.dispatchEvent(new CustomEvent("checked", { detail: upload }));
    if (upload.version) row.dispatchEvent(new CustomEvent("uploadpassed", { detail: upload, bubbles: true }));
  }

  fillRow(row, upload);
  if (upload.status === "pending") setTimeout(follow, LOOK_EVERY_MS);
  return row;
}

function fillRow(row, { status, name, version, label, sha256, arrived_at, files, size, message }) {
  const arrived = new Date(arrived_at);
  fillText(row, {
    status,
    name,
    version: version ? `v${version}` : "",
    label: label ?? "",
    when: arrived.toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
    arrived: `${arrived.toLocaleString([], { dateStyle: "medium", timeStyle: "long" })}, by the arena's clock`,
    sha256,
    files: `${counted(files, "file")}, ${inUnits(size)}`,
    message: message ?? "",
  });
  row.querySelector(".badge").dataset.kind = { pending: "running", error: "fault" }[status] ?? status;
  row.querySelector("pre").hidden = !message;
  row.querySelector("button").hidden = !version;
}
