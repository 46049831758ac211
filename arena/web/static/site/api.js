// Calls the arena's API, and remembers who is signed in. The key stays in this browser: the server keeps no session.

const ACCOUNT_ITEM = "trash-pandas-account";
const UNANSWERED_ITEM = "trash-pandas-unanswered";
const UNSAVED_KEYS_ITEM = "trash-pandas-unsaved-keys";
const USUAL_PROXY_BYTES = 1e6;
const PROXY_ADVICE = "Send less, or ask the arena's admin to raise the proxy's limit (in nginx, client_max_body_size).";

/** A request that failed. `errors` has the messages about each field, and `status` is missing if no reply came. */
export class Refusal extends Error {
  constructor({ status = undefined, detail = undefined, errors = {} }) {
    super(detail);
    this.status = status;
    this.errors = errors;
  }
}

/** Gives `use(localStorage)`, or null if the browser refuses storage. Signing in then lasts for one page. */
export function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

let me = withStorage((storage) => JSON.parse(storage.getItem(ACCOUNT_ITEM)));

/** The `Idempotency-Key` of each request that may have taken effect without a reply, by its path and body. */
let unanswered = {};

/** The keys that staff have made for others, and not yet saved. These are their only copies. */
let unsaved = [];

/** Gives `{name, admin, key}`, or null. */
export const signedIn = () => me;

export function rememberAccount({ name, admin, key }) {
  me = { name, admin, key };
  withStorage((storage) => storage.setItem(ACCOUNT_ITEM, JSON.stringify(me)));
}

export function forgetAccount() {
  me = null;
  unanswered = {};
  unsaved = [];
  for (const item of [ACCOUNT_ITEM, UNANSWERED_ITEM, UNSAVED_KEYS_ITEM]) withStorage((storage) => storage.removeItem(item));
}

export const unsavedKeys = () => withStorage((storage) => JSON.parse(storage.getItem(UNSAVED_KEYS_ITEM))) ?? unsaved;

export function keepUnsavedKeys(holders) {
  unsaved = holders;
  withStorage((storage) => {
    storage.removeItem(UNSAVED_KEYS_ITEM); // If the storage is full, an older list must not hide this one.
    storage.setItem(UNSAVED_KEYS_ITEM, JSON.stringify(holders));
  });
}

/** Reloads the page if the account has changed in another tab, or before the Back button brought this page back. */
function reloadIfOutdated() {
  if (withStorage((storage) => (storage.getItem(ACCOUNT_ITEM) ?? "null") !== JSON.stringify(me))) location.reload();
}
addEventListener("storage", reloadIfOutdated);
addEventListener("pageshow", ({ persisted }) => persisted && reloadIfOutdated());

/** Gives a bot's path, in the API and among the pages. */
export const botPath = (name) => `/bots/${encodeURIComponent(name)}`;

/** Waits, as between one request and the next. */
export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

/** Sends a request, with a JSON `body` or a `file`, and gives the reply's JSON. Throws a Refusal if it fails. */
export async function call(method, path, options) {
  const response = await send(method, path, options);
  if (response.status === 204) return null;
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw refusalFrom(response, reply);
}

/** Gives a reply that is not JSON, as a Blob. Throws a Refusal if it fails. */
export async function fetchFile(path) {
  const response = await send("GET", path);
  if (!response.ok) throw refusalFrom(response, await response.json().catch(() => null));
  return response.blob().catch(() => throwUnreachable());
}

/** Saves a file that needs the key, which a plain link would not send. Throws a Refusal if it fails. */
export const download = async (path, fileName) => saveFile(await fetchFile(path), fileName);

export function saveFile(blob, fileName) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function send(method, path, { body = undefined, file = undefined, key = me?.key, headers: extra = {} } = {}) {
  const type = file?.type ?? "application/json";
  const headers = { "Content-Type": type, ...(key && { Authorization: `Bearer ${key}` }), ...extra };
  const content = file ?? JSON.stringify(body);
  return fetch(`/api/v1${path}`, { method, headers, body: content, cache: "no-store" }).catch(() => throwUnreachable(file));
}

/**
 * A proxy may hang up on a large file before the browser has read its refusal.
 * @returns {never}
 */
function throwUnreachable(file) {
  const other = file?.size > USUAL_PROXY_BYTES ? ` If only this file fails, a proxy may find it too large. ${PROXY_ADVICE}` : "";
  throw new Refusal({ detail: `The arena can't be reached. Try again in a moment.${other}` });
}

function refusalFrom({ status }, reply) {
  if (reply?.detail) return new Refusal(reply);
  const detail = status === 413 ? `A proxy in front of the arena refused this as too large (HTTP 413). ${PROXY_ADVICE}` : `The arena gave no answer (HTTP ${status}).`;
  return new Refusal({ status, detail });
}

/** Posts a request that takes effect once, even if its reply is lost and it is sent again after a reload. */
export async function postOnce(path, body) {
  const request = JSON.stringify([path, body]);
  const idempotencyKey = changeUnanswered((keys) => (keys[request] ??= randomKey()));
  const markAnswered = () => changeUnanswered((keys) => delete keys[request]);
  try {
    const reply = await call("POST", path, { body, headers: { "Idempotency-Key": idempotencyKey } });
    markAnswered();
    return reply;
  } catch (refusal) {
    if (refusal.status === 422) markAnswered();
    throw refusal;
  }
}

function changeUnanswered(change) {
  unanswered = withStorage((storage) => JSON.parse(storage.getItem(UNANSWERED_ITEM))) ?? unanswered;
  const result = change(unanswered);
  withStorage((storage) => storage.setItem(UNANSWERED_ITEM, JSON.stringify(unanswered)));
  return result;
}

/** Makes 128 random bits. `crypto.randomUUID` is missing where the arena is served over plain HTTP. */
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Gives the items of all of a list's pages. */
export async function allItems(path, filters = {}) {
  const items = [];
  for (let query = `?${new URLSearchParams({ ...filters, limit: "500" })}`; query; ) {
    const page = await call("GET", path + query);
    items.push(...page.items);
    query = page.next && new URL(page.next).search;
  }
  return items;
}
