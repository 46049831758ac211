// The arena's API, and who is signed in. The key stays in this browser: the server keeps no session.

const STORED = "trash-pandas-account";

export class Refusal extends Error {
  constructor({ status, detail, errors = {} }) {
    super(detail);
    this.status = status;
    this.errors = errors;
  }
}

/** A browser may refuse storage. Signing in then lasts for one page. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

let me = withStorage((storage) => JSON.parse(storage.getItem(STORED)));

/** `{name, admin, key}`, or null. */
export const signedIn = () => me;

export function remember({ name, admin, key }) {
  me = { name, admin, key };
  withStorage((storage) => storage.setItem(STORED, JSON.stringify(me)));
}

export function forget() {
  me = null;
  withStorage((storage) => storage.removeItem(STORED));
}

// Neither another tab nor the Back button may leave a page that acts for someone who has signed out.
function reloadIfOutdated() {
  if (withStorage((storage) => (storage.getItem(STORED) ?? "null") !== JSON.stringify(me))) location.reload();
}
addEventListener("storage", reloadIfOutdated);
addEventListener("pageshow", ({ persisted }) => persisted && reloadIfOutdated());

export async function call(method, path, { body, key = me?.key } = {}) {
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(`/api/v1${path}`, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Refusal({ detail: "The arena can't be reached. Try again in a moment." });
  });
  if (response.status === 204) return null;
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  const { status } = response;
  throw new Refusal(reply?.detail ? reply : { status, detail: `The arena gave no answer (HTTP ${status}).` });
}

/** The items of all of a list's pages. */
export async function everything(path) {
  const items = [];
  for (let query = "?limit=500"; query; ) {
    const page = await call("GET", path + query);
    items.push(...page.items);
    query = page.next && new URL(page.next).search;
  }
  return items;
}
