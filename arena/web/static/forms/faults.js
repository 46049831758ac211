// Lists a bot's faults, the newest first, a few at a time.

import { call } from "../site/api.js";
import { attempt, fromTemplate, showOutcome, withCode } from "./forms.js";

const FAULTS_AT_ONCE = 10;
const LABELS = { bad_status: "crash or error" }; // As `fault_label` in sdk/protocol/wire.py.

/** Runs the list in `part`, and gives a function that fills it from a route. `gamePath` gives a game's page.
 * `nameVersion` says whose fault it is. */
export function setUpFaults(part, nameVersion = (_version) => "") {
  const older = part.querySelector("button");
  let readOlder;

  async function readPage(path, query, gamePath) {
    const page = await call("GET", path + query);
    const rows = page.items.map((fault) => faultRow(fault, gamePath, nameVersion(fault.version)));
    older.before(...rows);
    if (!older.hidden) rows[0]?.querySelector("summary").focus();
    if (!part.querySelector(".fault")) showOutcome(part, "It has no faults on record.");
    readOlder = page.next && (() => readPage(path, new URL(page.next).search, gamePath));
    older.hidden = !readOlder;
  }

  older.addEventListener("click", () => attempt(part, () => readOlder?.()));
  return (path, gamePath, query = {}) =>
    attempt(part, () => {
      for (const row of part.querySelectorAll(".fault")) row.remove();
      older.hidden = true;
      return readPage(path, `?${new URLSearchParams({ ...query, limit: String(FAULTS_AT_ONCE) })}`, gamePath);
    });
}

function faultRow({ game, seat, decision, fault, detail, request, reply, at }, gamePath, of) {
  const row = fromTemplate("fault", {
    fault: LABELS[fault] ?? fault.replaceAll("_", " "),
    decision,
    game,
    of,
    at: new Date(at).toLocaleString(),
    request: JSON.stringify(request, null, 2),
    reply: reply || "(nothing)",
  });
  const [firstLine, ...rest] = detail.split("\n");
  row.querySelector("bdi").append(...withCode(firstLine));
  Object.assign(row.querySelector(".printed"), { textContent: rest.join("\n"), hidden: !rest.length });
  row.querySelector("a").href = `${gamePath(game)}#seat=${seat}&decision=${decision}`;
  return row;
}
