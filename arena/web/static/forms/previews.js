// Runs a form that first shows what it would do, in its `.preview`, and does it at a second button.

import { onClick, onSubmit } from "./forms.js";

/**
 * `preview` gets the form's values. It gives the `findings` to show, `act`, which does what they describe,
 * and any `question` to confirm first.
 * A preview is taken away when the form is edited, and acts at most once.
 */
export function onPreview(form, preview) {
  const part = form.querySelector(".preview");
  const button = part.querySelector(":scope > button");
  let edits = 0;
  let shown;

  form.addEventListener("input", ({ target }) => {
    if (part.contains(target)) return;
    edits++;
    part.hidden = true;
  });
  onSubmit(form, async (values) => {
    const editsBefore = edits;
    part.hidden = true;
    shown = await preview(values);
    part.querySelector(".findings-of").replaceChildren(...shown.findings);
    button.hidden = !shown.act;
    part.hidden = edits !== editsBefore;
  });
  onClick(button, form, async () => {
    if (shown.question && !confirm(shown.question)) return;
    try {
      await shown.act();
    } finally {
      part.hidden = true;
    }
  });
}
