// Runs a stage's panes for its grades, similar entries, and the knockout.

import { Refusal, call, download, pause, saveFile } from "../site/api.js";
import { copyWarnings, percent, progressOf, stagePath } from "../contest/common.js";
import { onSubmit, showOutcome } from "../forms/forms.js";
import { counted, element, listing, notice } from "../forms/listings.js";
import { csvFrom } from "../forms/uploads.js";

const FOLLOW_EVERY_MS = 1000;
const FILES = { identical: "Identical", same_code: "The same code" };

/** Gives a table under its heading, or nothing if it has no rows. */
const titled = (title, headings, rows) => (rows.length ? [element("h3", {}, title), listing(title, headings, rows)] : []);

export function setUpGrades(form, { name }) {
  const findings = form.querySelector(".findings-of");

  async function saveRows(scale) {
    const path = `${stagePath(name)}/grades?${new URLSearchParams(scale && { scale })}`;
    const { items } = await call("GET", path);
    await download(`${path}&format=excel`, `${name}-grades.csv`);
    showOutcome(form, `${name}-grades.csv is in your downloads, with a row for each person: ${items.length}.`);
    findings.append(...copyWarnings(items, (row) => `${row.name || row.id} (${row.alias})`));
    return { left_blank: items.filter((row) => row.grade === null), warnings: [] };
  }

  async function saveGradebook(query) {
    const file = await csvFrom(form.elements.file);
    const filled = await call("POST", `${stagePath(name)}/gradebook?${new URLSearchParams(query)}`, { file });
    saveFile(new Blob([Uint8Array.from(atob(filled.file), (byte) => byte.charCodeAt(0))]), `${name}-gradebook.csv`);
    showOutcome(form, `${name}-gradebook.csv is in your downloads, ready to import. It has ${counted(filled.filled, "grade")} in the column “${filled.column}”.`);
    return filled;
  }

  onSubmit(form, async ({ file, ...query }) => {
    findings.replaceChildren();
    if (file && !query.column) throw new Refusal({ errors: { column: ["Say which of the gradebook's columns gets the grades."] } });
    if (query.column && !file) throw new Refusal({ errors: { file: ["Choose the export that has this column."] } });
    const { left_blank: blanks, warnings } = await (file ? saveGradebook(query) : saveRows(query.scale));
    findings.append(
      ...warnings.map((warning) => notice("warn", warning)),
      ...titled("These people got no grade", ["Name", "Id", "Why"], blanks.map((person) => [person.name, person.id, person.reason])),
    );
  });
}

export function setUpSimilar(form, { name, teamDescriber }) {
  const findings = form.querySelector(".findings-of");
  const path = `${stagePath(name)}/similarity`;
  const agreement = (share) => (share === null ? "" : percent(share));

  function pairCells({ teams, files, agreement: share, nearest, departures, positions }, describeTeam) {
    return [...teams.map(describeTeam), FILES[files], agreement(share), nearest && `${nearest}, in ${departures} of ${positions}`];
  }

  onSubmit(form, async () => {
    findings.replaceChildren();
    let found = await call("POST", path);
    while (!["finished", "idle"].includes(found.status)) {
      showOutcome(form, [`${found.bots_asked} of ${counted(found.bots_total, "bot")} have been asked.`, ...found.waiting].join(" "), "info");
      await pause(FOLLOW_EVERY_MS);
      found = await call("GET", path);
    }
    if (found.status === "idle") throw new Refusal({ detail: "The arena could not ask every bot. Try again: the answers so far are kept." });
    const describeTeam = await teamDescriber(name);
    const telling = found.pairs.filter((pair) => !pair.explained);
    const explained = found.pairs.length - telling.length;
    const summary = [
      `Pairs that stand out: ${telling.length}.`,
      explained && `Others, which are alike only through a bot that everyone was given, or through common ideas: ${explained}.`,
      found.pairs_left_off && `Less telling ones that were left off: ${found.pairs_left_off.toLocaleString()}.`,
    ];
    showOutcome(form, `${summary.filter(Boolean).join(" ")}\n${found.caution}`, "info");
    const given = Object.keys(found.entries[0]?.agreement ?? {});
    const entryCells = (entry) => [describeTeam(entry.team), ...given.map((bot) => agreement(entry.agreement[bot]))];
    findings.append(
      ...copyWarnings(found.entries, ({ team }) => describeTeam(team)),
      ...titled("Pairs that stand out", ["Team", "And team", "Files", "Choose alike", "Both depart from"], telling.map((pair) => pairCells(pair, describeTeam))),
      ...titled("How often each entry chooses as the bots that everyone was given", ["Team", ...given], found.entries.map(entryCells)),
      ...titled("Not compared", ["Team", "Why"], found.not_compared.map((team) => [describeTeam(team.team), team.reason])),
    );
  });
}

export function setUpKnockout(form, { name }) {
  const path = `${stagePath(name)}/knockout`;
  form.querySelector("a").href = path;

  onSubmit(form, async (body) => {
    let drawn = await call("POST", path, { body });
    form.elements.again.checked = false;
    while (!drawn.progress.finished) {
      showOutcome(form, [progressOf(drawn.progress), ...drawn.progress.waiting].join(" "), "info");
      await pause(FOLLOW_EVERY_MS);
      drawn = await call("GET", path);
    }
    const played = `The knockout of ${drawn.teams} teams has been played. Open the show, and press Space for each match.`;
    if (drawn.progress.outdated) showOutcome(form, `${played} The table has been corrected since it was drawn.`, "warn");
    else showOutcome(form, played + (drawn.seeds_public ? "" : " The table is not public, so the show tells who is in the bracket, but no seeds."));
  });
}
