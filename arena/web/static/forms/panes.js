// Runs a card whose buttons each open a pane. `data-pane` names both.

import { showOutcome } from "./forms.js";

const paneOf = (card, name) => card.querySelector(`.pane[data-pane="${name}"]`);

/** Makes the card's buttons work, and calls `setUp` with each pane's name and the pane. A pane gets `open` events. */
export function setUpPanes(card, setUp) {
  for (const button of card.querySelectorAll("button[data-pane]")) {
    const name = button.dataset.pane;
    const pane = paneOf(card, name);
    setUp(name, pane);
    button.addEventListener("click", () => (pane.hidden ? openPane(card, name) : showOnlyPane(card, null)));
    // A refused change must be seen, even if its owner has gone on to another pane.
    if (pane.matches("form")) pane.addEventListener("refused", () => showOnlyPane(card, name));
  }
}

/** Opens one of a card's panes, with fresh contents, and gives the button that belongs to it. */
export function openPane(card, name) {
  showOutcome(card, "");
  showOnlyPane(card, name);
  paneOf(card, name).dispatchEvent(new Event("open"));
  return card.querySelector(`button[data-pane="${name}"]`);
}

/** Hides the other panes. They stay in the page, so typed text and unanswered requests are not lost. */
export function showOnlyPane(card, name) {
  for (const pane of card.querySelectorAll(".pane")) pane.hidden = pane.dataset.pane !== name;
  for (const button of card.querySelectorAll("button[data-pane]")) {
    button.ariaExpanded = String(button.dataset.pane === name);
  }
}
