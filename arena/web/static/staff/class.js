// Runs the staff's tab for the class list: importing it, and keeping new keys until they have been saved.

import { Refusal, allItems, call, keepUnsavedKeys, saveFile, unsavedKeys } from "../site/api.js";
import { fillText, onClick, onSubmit, showOutcome } from "../forms/forms.js";
import { counted, hasChanged, listing, notice } from "../forms/listings.js";
import { onPreview } from "../forms/previews.js";
import { csvFrom } from "../forms/uploads.js";

const CHANGES = {
  added: "new",
  returned: "back, with a new key",
  moved: "changing team",
  missing: "missing from the file",
  removed: "removed",
  unchanged: "unchanged",
};
const REPLY_LOST =
  "No reply came, so it may have been imported all the same. If the newcomers are listed below, " +
  "their keys were lost on the way: replace them under “If many keys are lost”.";

const byId = (id) => document.getElementById(id);
const banner = byId("new-keys");
let people = [];
let hasDownloaded = false;

/** Gives a function that shows the page's state in this tab. */
export function setUpClassList(refresh) {
  onPreview(byId("roster"), (values) => previewImport(values, refresh));
  setUpKeyResets(byId("reset-keys"));
  return (state) => {
    people = state.people;
    showKeys();
    byId("people").hidden = !people.length && state.me.admin;
    if (!hasChanged(byId("people"), people)) return;
    const rows = people.map(({ id, name, group, alias }) => [name, id, group, alias]);
    byId("people").querySelector(".entries").replaceChildren(listing("People", ["Name", "Id", "Group", "Team"], rows));
  };
}

async function previewImport({ file: _, ...columns }, refresh) {
  const form = byId("roster");
  const file = await csvFrom(form.elements.file);
  const send = (options) => call("POST", `/contest/roster?${new URLSearchParams({ ...columns, ...options })}`, { file });
  const found = await send({ dry_run: true });
  const changed = found.people.filter((person) => person.change !== "unchanged");
  const rows = changed.map(({ change, name, id, group }) => [name, id, group, CHANGES[change]]);
  byId("remove-leavers").checked = false;
  byId("remove-leavers").parentElement.hidden = !changed.some((person) => person.change === "missing");

  async function act() {
    const result = await send({ remove_leavers: byId("remove-leavers").checked }).catch(async (refusal) => {
      if (refusal.status < 500) throw refusal;
      const newcomers = changed.filter((person) => ["added", "returned"].includes(person.change));
      byId("reset-keys").elements.ids.value = newcomers.map((person) => person.id).join("\n");
      await refresh();
      throw new Refusal({ detail: REPLY_LOST });
    });
    keepKeys(result.people.filter((person) => person.key));
    form.elements.file.value = "";
    await refresh();
    showOutcome(form, `Imported. ${summaryOf(result)}`);
    banner.focus();
  }

  const findings = [
    notice("info", `Nothing has changed yet. ${summaryOf(found)} Ids are from the column “${found.id_column}”.`),
    ...found.warnings.map((warning) => notice("warn", warning)),
    ...(rows.length ? [listing("Changes", ["Name", "Id", "Group", "Change"], rows)] : []),
  ];
  return { findings, act };
}

function summaryOf({ people: listed, teams }) {
  const counts = Object.entries(CHANGES).map(([change, words]) => [listed.filter((person) => person.change === change).length, words]);
  return `People: ${counts.filter(([count]) => count).map((parts) => parts.join(" ")).join(", ")}, in ${counted(teams, "team")}.`;
}

function setUpKeyResets(form) {
  const { ids } = form.elements;
  form.querySelector('[type="button"]').addEventListener("click", () => (ids.value = people.map((person) => person.id).join("\n")));
  onSubmit(form, async ({ reason }) => {
    const left = [...new Set(ids.value.split("\n").map((id) => id.trim()).filter(Boolean))];
    if (!confirm(`Replace ${counted(left.length, "key")}? The old ones stop working at once.`)) return;
    while (left.length) {
      const person = await call("POST", "/contest/people/key", { body: { id: left[0], reason } }).catch((refusal) => {
        throw new Refusal({ detail: `It stopped at ${left[0]}, and those before have new keys. ${refusal.message}` });
      });
      keepKeys([person]);
      left.shift();
      ids.value = left.join("\n");
    }
    banner.focus();
  });
}

/** Adds people's new keys to those that wait to be saved. A key takes the place of the one that it ended. */
function keepKeys(holders) {
  const others = unsavedKeys().filter((old) => !holders.some((person) => person.id === old.id));
  keepUnsavedKeys([...others, ...holders.map(({ id, name, team, key, key_fingerprints }) => ({ id, name, team, key, fingerprint: key_fingerprints.at(-1) }))]);
  hasDownloaded &&= !holders.length;
  showKeys();
}

function showKeys() {
  const count = unsavedKeys().length;
  fillText(banner, { count: `Save ${counted(count, "new key")}.` }).hidden = !count;
  byId("forget-keys").hidden = !hasDownloaded;
}

/** Writes a CSV file that Excel reads as UTF-8, and in which no text can run as a formula. */
function csvOf(rows) {
  const cell = (text) => `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  return new Blob(["\ufeff", ...rows.map((row) => `${row.map(cell).join(",")}\r\n`)], { type: "text/csv" });
}

// Any of the staff may have reset a key since it was kept here, so the arena is asked which still work.
onClick(byId("download-keys"), banner, async () => {
  const kept = unsavedKeys();
  const replaced = new Set((await allItems("/contest/people")).flatMap((person) => person.key_fingerprints.slice(0, -1)));
  const [working, ended] = [false, true].map((isReplaced) => kept.filter((person) => replaced.has(person.fingerprint) === isReplaced));
  const headings = ["id", "name", "team", "key"];
  saveFile(csvOf([headings, ...working.map((person) => headings.map((heading) => person[heading]))]), "keys.csv");
  showOutcome(banner, ended.length ? `Left out, since they have been given newer keys: ${ended.map((person) => person.name || person.id).join("; ")}.` : "", "info");
  hasDownloaded = true;
  showKeys();
});

byId("forget-keys").addEventListener("click", () => {
  if (!confirm("Have you opened the file, and seen the keys in it? It is then their only copy.")) return;
  keepUnsavedKeys([]);
  showKeys();
});

addEventListener("beforeunload", (event) => {
  const isImporting = byId("roster").ariaBusy === "true" || byId("reset-keys").ariaBusy === "true";
  if (isImporting || (!banner.hidden && !hasDownloaded)) event.preventDefault();
});
