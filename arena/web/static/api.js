// The arena's API, and who is signed in. The key stays in this browser: the server keeps no session.

const STORED = "trash-pandas-account";

export class Refusal extends Error {
  constructor({ status, detail, errors = {} }) {
    super(detail);
    this.status = status;
    this.errors = errors;
  }
}

/** `{name, admin, key}`, or null. */
export const signedIn = () => JSON.parse(localStorage.getItem(STORED));
export const remember = ({ name, admin, key }) => localStorage.setItem(STORED, JSON.stringify({ name, admin, key }));
export const forget = () => localStorage.removeItem(STORED);

export async function call(method, path, { body, key = signedIn()?.key } = {}) {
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
