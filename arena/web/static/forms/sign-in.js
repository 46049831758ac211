// Runs the form that takes a key.

import { Refusal, call, rememberAccount } from "../site/api.js";
import { onSubmit } from "./forms.js";

/** Signs in with the key that is typed in `form`, if the arena knows it, and then calls `next`. `whyNot` may refuse the account. */
export function onSignIn(form, next, whyNot = (_me) => "") {
  onSubmit(form, async ({ key: typed }) => {
    const key = typed.trim();
    const aboutKey = (message) => new Refusal({ errors: { key: [message] } });
    // A browser refuses to send a header with other characters.
    if (!/^[ -~]+$/.test(key)) throw aboutKey("That is not a key. Paste it again.");
    const me = await call("GET", "/me", { key }).catch((refusal) => {
      throw refusal.status === 401 ? aboutKey(refusal.message) : refusal;
    });
    if (whyNot(me)) throw aboutKey(whyNot(me));
    rememberAccount({ ...me, key });
    await next();
  });
}
