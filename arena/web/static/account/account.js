// Runs the account page: signing up, in and out, handing in, and uploading or registering a bot.

import { Refusal, botPath, call, forgetAccount, rememberAccount, signedIn, unsavedKeys } from "../site/api.js";
import { askAndSend } from "../site/actions.js";
import { findAccount, showAccounts } from "./accounts.js";
import { attempt, fillText, onClick, onSubmit, showOutcome } from "../forms/forms.js";
import { isMine, showBot, showBots, showStatuses } from "./my-bots.js";
import { setUpMyTeam } from "../contest/my-team.js";
import { restoreTournamentForm, showEntrants } from "./new-tournament.js";
import { openPane } from "../forms/panes.js";
import { onSignIn } from "../forms/sign-in.js";
import { showStorage } from "./storage.js";
import { setUpUploads } from "../forms/uploads.js";

const SIGN_OUT_QUESTION =
  "Sign out? This browser forgets your key, and you need it to sign in again. " +
  "If you have no other copy, cancel and choose “Show my key”.";

const LOOK_EVERY_MS = 5000;

const byId = (id) => document.getElementById(id);
const readUploads = setUpUploads(byId("upload"), "/uploads");
let showMyTeam;

/** Shows the signed-in half of the page or the visitor's half. */
function showView() {
  const me = signedIn();
  byId("visitor").hidden = Boolean(me);
  byId("member").hidden = !me;
  fillText(byId("me"), { me: me?.name ?? "" });
  byId("replace-key").hidden = Boolean(me?.admin);
}

/** Shows the account's bots and forms. A refusal leaves the key in the browser, since it may be the only copy. */
function loadAccount() {
  showView();
  return attempt(byId("account"), async () => {
    const me = await call("GET", "/me").catch((refusal) => {
      if (refusal.status === 401) refusal.message += " Sign out to use another key.";
      throw refusal;
    });
    if (me.name !== signedIn().name) {
      rememberAccount({ ...signedIn(), name: me.name }); // The admin has renamed it.
      showView();
    }
    showBots(me.bots);
    byId("accounts").hidden = !me.admin;
    byId("leave").hidden = me.admin || Boolean(me.alias);
    showStorage(me);
    if (me.admin) showAccounts();
    byId("to-staff-page").hidden = !me.staff;
    byId("team").hidden = !me.alias;
    byId("only-practice").hidden = !me.alias;
    if (me.alias) {
      showMyTeam ??= setUpMyTeam();
      await showMyTeam();
    }
    byId("workspace").hidden = false;
    if (!byId("upload").hidden) readUploads();
  });
}

/** Shows the page to someone who has signed in. */
async function enter() {
  showView();
  byId(byId("key-banner").hidden ? "me" : "key-banner").focus();
  await loadAccount();
  if (!byId("workspace").hidden) await Promise.all([restoreTournamentForm(), followLink()]);
}

function signOut() {
  forgetAccount();
  showKey("");
  showBots([]);
  for (const row of document.querySelectorAll(".upload")) row.remove();
  for (const form of document.forms) {
    form.reset();
    showOutcome(form, "");
  }
  showEntrants();
  byId("workspace").hidden = byId("to-staff-page").hidden = true;
  showView();
}

/** Goes to what the address asks for. Other pages link to the sections, `#bot=NAME`, `#faults=NAME` and `#owner=NAME`. */
async function followLink() {
  if (byId("workspace").hidden) return;
  const [[target, name] = []] = new URLSearchParams(location.hash.slice(1));
  if (target === "owner") {
    findAccount(name);
  } else if (name) {
    await attempt(byId("account"), async () => {
      const bot = await call("GET", botPath(name));
      if (!isMine(bot)) throw new Refusal({ detail: `${bot.name} belongs to ${bot.owner}.` });
      openPane(showBot(bot), target === "faults" ? "faults" : "edit").focus();
    });
  } else if (["upload", "register", "tournament"].includes(target) && byId("key-banner").hidden) {
    byId(target).scrollIntoView();
    byId(target).querySelector("input")?.focus({ preventScroll: true });
  }
}

function showKey(key) {
  fillText(byId("key-banner"), { key }).hidden = !key;
  byId("copy-key").textContent = "Copy";
  byId("show-key").textContent = key ? "Hide my key" : "Show my key";
}

onSubmit(byId("sign-up"), async (body) => {
  const { name, key } = await call("POST", "/accounts", { body });
  showKey(key);
  rememberAccount({ name, admin: false, key });
  await enter();
});

onSignIn(byId("sign-in"), enter);

onSubmit(byId("register-form"), async (body) => {
  const bot = await call("POST", "/bots", { body }).catch((refusal) => {
    // An earlier try may have registered it, though the reply was lost.
    if (refusal.status === 409) loadAccount();
    throw refusal;
  });
  byId("register-form").reset();
  showOutcome(byId("register-form"), `${bot.name} answered, and is registered.`);
  showBot(bot);
  showEntrants();
});

byId("sign-out").addEventListener("click", () => {
  const warning = unsavedKeys().length ? "The class's new keys, on the staff's page, have not been saved, and will be lost. " : "";
  if (!confirm(warning + SIGN_OUT_QUESTION)) return;
  signOut();
  byId("sign-in").elements.key.focus();
});

onClick(byId("delete-account"), byId("leave-panel"), async () => {
  const { name } = signedIn();
  const question = `Delete the account ${name}, with all its bots? This can't be undone.`;
  if (!(await askAndSend({ question, method: "DELETE", path: `/accounts/${encodeURIComponent(name)}` }))) return;
  signOut();
  showOutcome(byId("sign-in"), `The account ${name} is deleted.`);
  byId("sign-in").elements.key.focus();
});

byId("show-key").addEventListener("click", () => showKey(byId("key-banner").hidden ? signedIn().key : ""));

byId("replace-key").addEventListener("click", () => {
  if (!confirm("Replace your key? The old one stops working at once.")) return;
  attempt(byId("account"), async () => {
    const { key } = await call("POST", "/me/key");
    rememberAccount({ ...signedIn(), key });
    showKey(key);
    byId("key-banner").focus();
  });
});

byId("copy-key").hidden = !navigator.clipboard;
byId("copy-key").addEventListener("click", async () => {
  await navigator.clipboard.writeText(signedIn().key);
  byId("copy-key").textContent = "Copied";
});

document.addEventListener("uploadpassed", async ({ detail: upload }) => {
  const bot = await call("GET", botPath(upload.name)).catch(() => null);
  if (isMine(bot)) showBot(bot);
  if (signedIn()) showStorage(await call("GET", "/me").catch(() => signedIn()));
  showEntrants();
});

/** A connected bot comes and goes by itself. A look that fails is only tried again. */
async function followStatuses() {
  if (signedIn() && !document.hidden && !byId("workspace").hidden) {
    showStatuses((await call("GET", "/me").catch(() => null))?.bots ?? []);
  }
  setTimeout(followStatuses, LOOK_EVERY_MS);
}
setTimeout(followStatuses, LOOK_EVERY_MS);

addEventListener("hashchange", followLink);
// The Back button may bring the page back as it was left, with bots that have changed since.
addEventListener("pageshow", ({ persisted }) => persisted && signedIn() && loadAccount().then(showEntrants));

if (signedIn()) await enter();
else showView();
