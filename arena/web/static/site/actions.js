// Runs the buttons that ask a question and then send one request: cancelling, moderating and deleting.

import { call } from "./api.js";

/**
 * Asks `question`, and sends the request if the reader agrees. With `oldName`, it asks for a new name to send.
 * Gives `{reply}`, or null if they declined. Throws a Refusal if it fails.
 */
export async function askAndSend({ question, method, path, body = undefined, oldName = undefined }) {
  if (oldName === undefined) return confirm(question) ? { reply: await call(method, path, { body }) } : null;
  const name = prompt(question, oldName);
  return name === null ? null : { reply: await call(method, path, { body: { name } }) };
}

/** Does what a button that `parts.action` drew says, and then shows the page that it names, or this one anew. */
export async function runAction(button) {
  const action = JSON.parse(button.dataset.action);
  const done = await askAndSend(action);
  if (!done) return;
  if (action.next) location.assign(action.next.replace("{name}", encodeURIComponent(done.reply?.name)));
  else location.reload();
}
