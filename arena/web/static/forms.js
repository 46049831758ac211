// Forms that talk to the API. A control's name is its field's, and the API alone judges the values.

import { Refusal } from "./api.js";

/** Puts each value, as text, in the element whose `data-text` names it. */
export function fill(root, values) {
  for (const [name, value] of Object.entries(values)) {
    for (const slot of root.querySelectorAll(`[data-text="${name}"]`)) slot.textContent = value;
  }
  return root;
}

export function stamp(template, values = {}) {
  return fill(document.getElementById(template).content.firstElementChild.cloneNode(true), values);
}

export function tell(root, message, tone = "good") {
  const outcome = root.querySelector(".outcome");
  outcome.className = `outcome notice ${tone}`;
  outcome.textContent = message;
}

/** Runs `work` unless `root` is already busy, and shows its refusal, if there is one. */
export async function attempt(root, work) {
  if (root.ariaBusy === "true") return;
  root.ariaBusy = "true";
  tell(root, "");
  for (const control of root.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    explain(root, error);
  } finally {
    root.ariaBusy = null;
  }
}

export function onSubmit(form, send) {
  form.addEventListener("invalid", ({ target }) => reveal(target), true);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(form, () => send(read(form)));
  });
}

export function write(form, values) {
  for (const control of form.elements) {
    if (control.name in values) control[control.type === "checkbox" ? "checked" : "value"] = values[control.name];
  }
}

/** Empty boxes are left out, so that the API's defaults hold. */
function read(form) {
  const given = [...form.elements].filter((control) => control.name && !control.disabled && control.value !== "");
  return Object.fromEntries(given.map((control) => [control.name, valueOf(control)]));
}

function valueOf(control) {
  if (control.type === "checkbox") return control.checked;
  return control.type === "number" || "number" in control.dataset ? Number(control.value) : control.value;
}

function explain(root, { message, errors }) {
  const named = Object.keys(errors).map((name) => root.elements?.namedItem(name));
  const controls = named.filter((control) => control && captionOf(control));
  const lines = controls.map((control) => `${captionOf(control).textContent}: ${errors[control.name].join(" ")}`);
  tell(root, lines.length && lines.length === named.length ? lines.join("\n") : message, "bad");
  for (const control of controls) {
    control.ariaInvalid = "true";
    reveal(control);
  }
  controls[0]?.focus();
}

/** An input's label, or a fieldset's legend. */
function captionOf(control) {
  return (control.labels?.[0] ?? control).querySelector("span, legend");
}

function reveal(control) {
  control.closest("details")?.setAttribute("open", "");
}
