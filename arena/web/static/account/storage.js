// Shows the room that an account's files take, and deletes those that are no longer needed.

import { askAndSend } from "../site/actions.js";
import { botPath, call } from "../site/api.js";
import { attempt, fillText, onClick, showOutcome } from "../forms/forms.js";
import { counted, element } from "../forms/listings.js";

const panel = document.getElementById("storage-panel");
const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString([], { maximumFractionDigits: bytes < 1e6 ? 3 : 1 })} MB`;

/** Shows the section, if the arena takes uploads or this account has files from when it did. */
export const showStorage = (me) => attempt(panel, () => draw(me));

async function draw(me) {
  const storage = await call("GET", `/accounts/${encodeURIComponent(me.name)}/storage`);
  const unused = me.staff ? await call("GET", "/contest/unused-files") : { hand_ins: 0 };
  const own = megabytes(storage.used_bytes) + (storage.limit_bytes === null ? "" : ` of ${megabytes(storage.limit_bytes)}`);
  fillText(panel, { own, arena: `${megabytes(storage.arena_used_bytes)} of ${megabytes(storage.arena_limit_bytes)}` });

  const rows = [...new Set(storage.versions.map(({ bot }) => bot))].map((bot) => {
    const versions = storage.versions.filter((each) => each.bot === bot);
    const old = versions.filter(({ needed }) => !needed).length;
    const question = `Delete the files of ${counted(old, "old version")} of ${bot}? They can't be got back. The games and ratings stay.`;
    const button = old ? deleteButton(me, `Delete ${old} old`, question, `${botPath(bot)}/files`) : "";
    return row(bot, counted(versions.length, "version"), versions.reduce((sum, { size }) => sum + size, 0), button);
  });
  if (unused.hand_ins) {
    const question = "Delete the files of the hand-ins that no stage used or will use? An appeal can then no longer choose them.";
    const button = deleteButton(me, "Delete them", question, "/contest/unused-files");
    rows.push(row("The contest", counted(unused.hand_ins, "unused hand-in"), unused.size, button));
  }
  panel.querySelector(".entries").replaceChildren(...rows);
  panel.querySelector(".entries").hidden = !rows.length;
  document.getElementById("storage").hidden = document.getElementById("upload").hidden && !storage.used_bytes && !rows.length;
}

function row(whose, what, bytes, button) {
  const about = element("p", {}, element("bdi", { className: "name" }, whose), " ", element("small", {}, `${what}, ${megabytes(bytes)} as sent`));
  return element("div", { className: "spread" }, about, button);
}

function deleteButton(me, label, question, path) {
  const button = element("button", { className: "button danger", type: "button" }, label);
  onClick(button, panel, async () => {
    if (!(await askAndSend({ question, method: "DELETE", path }))) return;
    await draw(me);
    showOutcome(panel, "The files are deleted.");
  });
  return button;
}
