// Reads, writes and submits the pages' forms. A control's name is its field's name in the API,
// and the API alone judges the values.

import { Refusal } from "../site/api.js";

const lastWorkIn = new WeakMap();

/** Puts each value, as text, in the elements whose `data-text` names it. */
export function fillText(root, values) {
  for (const [name, value] of Object.entries(values)) {
    for (const slot of root.querySelectorAll(`[data-text="${name}"]`)) slot.textContent = value;
  }
  return root;
}

/** Copies the <template> with this id, and fills in its text. */
export function fromTemplate(id, values = {}) {
  return fillText(document.getElementById(id).content.firstElementChild.cloneNode(true), values);
}

/** Gives the value of each named control that is enabled. */
export function readForm(form) {
  const controls = [...form.elements].filter((control) => control.name && control.matches(":enabled") && "value" in control);
  return Object.fromEntries(controls.map((control) => [control.name, typedValue(control)]));
}

/** Sets the controls that `values` names. */
export function writeForm(form, values) {
  for (const control of form.elements) {
    if (control.name in values) control[control.type === "checkbox" ? "checked" : "value"] = values[control.name];
  }
}

function typedValue(control) {
  if (control.type === "checkbox") return control.checked;
  const isNumber = control.type === "number" || "number" in control.dataset;
  return isNumber && control.value ? Number(control.value) : control.value;
}

/** Calls `send` with the form's values when it is submitted. Empty ones are left out, so the API's defaults hold. */
export function onSubmit(form, send) {
  form.addEventListener("invalid", ({ target }) => unfold(target), true);
  // The arena may answer between the two halves of a double click.
  form.querySelector('[type="submit"]').addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    const filled = Object.entries(readForm(form)).filter(([, value]) => value !== "");
    attempt(form, () => send(Object.fromEntries(filled)));
  });
}

/** Attempts `work` in `root` when a button is pressed, but not for a double click's second half, or while it is busy. */
export function onClick(button, root, work) {
  button.addEventListener("click", ({ detail: clicks }) => clicks > 1 || root.ariaBusy === "true" || attempt(root, work));
}

/** Runs `work` once the earlier work in `root` has ended, and shows its refusal there, if it has one. */
export function attempt(root, work) {
  const attempted = whenIdle(root).then(async () => {
    root.ariaBusy = "true";
    showOutcome(root, "");
    for (const control of root.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
    try {
      await work();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      showRefusal(root, error);
    } finally {
      root.ariaBusy = null;
    }
  });
  lastWorkIn.set(root, attempted);
  return attempted;
}

/** Waits until the work that has been started in `root` has ended. */
export const whenIdle = (root) => Promise.allSettled([lastWorkIn.get(root)]);

/** Shows how some work ended, in the `.outcome` that is a child of `root`. */
export function showOutcome(root, message, tone = "good") {
  const outcome = root.querySelector(":scope > .outcome");
  outcome.className = `outcome notice ${tone}`;
  outcome.replaceChildren(...withCode(message));
}

/** Turns a message into text and <code> elements, for the parts that it has in backticks. */
export function withCode(message) {
  const asCode = (textContent) => Object.assign(document.createElement("code"), { textContent });
  return message.split(/`([^`\n]+)`/).map((piece, place) => (place % 2 ? asCode(piece) : piece));
}

/** Shows a refusal in the form's own words, and marks the controls that it is about. */
function showRefusal(root, { message, errors }) {
  const controls = Object.keys(errors).map((name) => labelledControl(root, name));
  const isAboutControls = controls.length > 0 && controls.every(Boolean);
  const lines = () => controls.map((control) => `${labelOf(control)}: ${errors[control.name].join(" ")}`);
  showOutcome(root, withLabels(root, isAboutControls ? lines().join("\n") : message), "bad");
  root.dispatchEvent(new Event("refused"));
  for (const control of controls.filter(Boolean)) {
    control.ariaInvalid = "true";
    unfold(control);
  }
  controls.find(Boolean)?.focus();
}

/** Replaces a field's name, such as `entry` or timeout_ms, with its control's label on this form or another. */
function withLabels(root, message) {
  return message.replace(/`\w+`|\b\w+_ms\b/g, (mention) => {
    const name = mention.replaceAll("`", "");
    const control = [root, ...document.forms].map((form) => labelledControl(form, name)).find(Boolean);
    return control ? `“${labelOf(control)}”` : mention;
  });
}

function labelledControl(form, name) {
  const control = form.elements?.namedItem(name);
  return control && labelOf(control) ? control : null;
}

/** Gives an input's label, or a fieldset's legend. */
function labelOf(control) {
  return (control.labels?.[0] ?? control).querySelector("span, legend")?.textContent;
}

/** Opens the <details> that hides a control. */
function unfold(control) {
  control.closest("details")?.setAttribute("open", "");
}
