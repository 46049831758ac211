// The account page: signing up, in and out, and registering a bot.

import { Refusal, call, forget, remember, signedIn } from "./api.js";
import { attempt, fill, onSubmit, tell } from "./forms.js";
import { openPane, showBot, showBots } from "./my-bots.js";
import { offerEntrants } from "./new-tournament.js";

const part = (id) => document.getElementById(id);

function showView(id) {
  for (const view of ["visitor", "member"]) part(view).hidden = view !== id;
}

async function enter(key) {
  const me = await call("GET", "/me", { key });
  remember({ ...me, key });
  fill(part("member"), { me: me.name });
  part("replace-key").hidden = me.admin;
  showBots(me.bots);
  showView("member");
  part("me").focus();
  await attempt(part("notices"), followLink);
}

/** Other pages link to `#register`, `#tournament`, `#bot=NAME` and `#faults=NAME`. */
async function followLink() {
  const [[target, name] = []] = new URLSearchParams(location.hash.slice(1));
  if (name) {
    const bot = await call("GET", `/bots/${encodeURIComponent(name)}`);
    if (!bot.url) throw new Refusal({ detail: `${bot.name} belongs to ${bot.owner}.` });
    openPane(showBot(bot), target === "faults" ? "faults" : "edit").focus();
  } else if (target === "register" || target === "tournament") {
    part(target).scrollIntoView();
    part(target).querySelector("input").focus({ preventScroll: true });
  }
}

function showKey(key) {
  fill(part("new-key"), { key }).hidden = !key;
  part("copy-key").textContent = "Copy";
}

function leave() {
  forget();
  showKey("");
  showBots([]);
  for (const form of document.forms) {
    form.reset();
    tell(form, "");
  }
  offerEntrants();
  showView("visitor");
}

/** The key is shown before anything else can fail, since the arena will never give it again. */
async function receiveKey({ name, key }) {
  remember({ name, admin: false, key });
  showKey(key);
  await enter(key);
  part("new-key").focus();
}

onSubmit(part("sign-up"), async (body) => receiveKey(await call("POST", "/accounts", { body })));

onSubmit(part("sign-in"), async ({ key }) => {
  // A browser refuses to send a header with other characters.
  if (!/^[ -~]+$/.test(key.trim())) throw new Refusal({ detail: "That is not a key. Paste it again." });
  await enter(key.trim());
});

onSubmit(part("register-form"), async (body) => {
  const bot = await call("POST", "/bots", { body });
  part("register-form").reset();
  tell(part("register-form"), `${bot.name} answered, and is registered.`);
  showBot(bot);
  offerEntrants();
});

part("sign-out").addEventListener("click", () => {
  if (!part("new-key").hidden && !confirm("Have you saved your key? It is the only way back in.")) return;
  leave();
  part("sign-in").elements.key.focus();
});

part("replace-key").addEventListener("click", () => {
  if (!confirm("Replace your key? The old one stops working at once.")) return;
  attempt(part("notices"), async () => receiveKey(await call("POST", "/me/key")));
});

part("copy-key").hidden = !navigator.clipboard;
part("copy-key").addEventListener("click", async ({ target }) => {
  await navigator.clipboard.writeText(part("new-key").querySelector("code").textContent);
  target.textContent = "Copied";
});

addEventListener("hashchange", () => signedIn() && attempt(part("notices"), followLink));

try {
  if (signedIn()) await enter(signedIn().key);
  else showView("visitor");
} catch (refusal) {
  if ([401, 403].includes(refusal.status)) forget();
  showView("visitor");
  tell(part("sign-in"), refusal.message, "bad");
}
