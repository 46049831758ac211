// Offers a decision's menu (sdk/viewer/move_menu.py) as a list of buttons, and as pieces to touch on the table.

const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

const leadsTo = (item, action) => item.action === action || item.items?.some((inner) => leadsTo(inner, action));

export class Menu {
  /** `table` is the viewer's, and `onMove` is given the id of each action that is chosen. */
  constructor(root, table, onMove) {
    this.root = root;
    this.table = table;
    this.onMove = onMove;
    this.offers = new Map();
    this.trail = [];
    // A group that is called a picture would hide its buttons from a screen reader.
    for (const pile of root.querySelectorAll(".tp-fan, .tp-stash")) pile.role = "group";
    table.root.addEventListener("click", (event) => this.touch(event));
    table.root.addEventListener("keydown", (event) => {
      if (!["Enter", " "].includes(event.key) || event.repeat) return;
      event.preventDefault();
      this.touch(event);
    });
    byId("back").addEventListener("click", () => this.back());
  }

  open(menu) {
    this.hint = null;
    this.trail = [{ item: menu }];
    this.draw();
  }

  close() {
    this.trail = [];
    this.draw();
  }

  back() {
    if (this.trail.length < 2) return;
    this.trail.pop();
    this.draw();
  }

  /** Marks the way to the hint's action. */
  showHint(hint) {
    this.hint = hint;
    this.trail.length = 1;
    this.draw();
    byId("advice").scrollIntoView({ block: "nearest" });
  }

  /** Takes an item, which was touched on the table as `node` or else chosen from the list. */
  choose(item, event, node = null) {
    // A card is never spent at the first touch, which may only have been to see what it is.
    const needsConfirming = node && this.trail.length === 1 && item.action && item.piece.startsWith("hand:");
    if (item.action && !needsConfirming) {
      // The arena may answer between the two halves of a double click.
      if (event.detail < 2) this.onMove(item.action);
      return;
    }
    const next = needsConfirming ? { question: `${item.text.split(":")[0]}?`, items: [item] } : item;
    this.trail.push({ item: next, node: node ?? this.nodesOf(item.piece).find((each) => this.offers.has(each)) });
    this.isConfirming = needsConfirming;
    this.draw();
  }

  touch(event) {
    const path = event.composedPath();
    const offered = path.find((node) => this.offers.has(node));
    if (offered) return this.choose(this.offers.get(offered), event, offered);
    const picked = this.trail.findIndex(({ node }) => path.includes(node));
    if (picked > 0) {
      if (event.detail > 1) return;
      this.trail.length = picked;
      return this.draw();
    }
    const explanation = this.explain(event.target.closest("[data-card], .tp-token"));
    if (!explanation) return;
    this.advise("", ...explanation);
    byId("advice").scrollIntoView({ block: "nearest" });
  }

  /** Gives the key's words for a card or a token. */
  explain(node) {
    const { card, token } = node?.dataset ?? {};
    const entry = this.root.querySelector(`.tp-key li:is([data-card="${card}"], [data-token="${token}"])`);
    return entry && [...entry.lastElementChild.cloneNode(true).childNodes];
  }

  advise(kind, ...content) {
    byId("advice").className = kind;
    byId("advice").replaceChildren(...content);
  }

  nodesOf(piece) {
    const [kind, name, card] = piece?.split(":") ?? [];
    const selector = {
      die: ".tp-die",
      deck: ".tp-can",
      token: `.tp-token[data-token="${name}"]`,
      hand: `[data-pile="hand0"] > :has([data-card="${name}"])`,
      discard: `[data-pile="discard"] > :has([data-card="${name}"])`,
      seat: `.tp-seat[data-seat="${name}"]`,
      stash: `.tp-seat[data-seat="${name}"] .tp-stack[data-card="${card}"]`,
    }[kind];
    return selector ? [...this.table.root.querySelectorAll(selector)] : [];
  }

  draw() {
    for (const undo of this.undoMarks ?? []) undo();
    this.undoMarks = [];
    this.offers.clear();
    const { item: step, node: touched } = this.trail.at(-1) ?? {};
    const items = step?.items ?? [];
    const picked = this.trail.map(({ node }) => node).filter(Boolean);
    const isConfirming = this.trail.length > 1 && this.isConfirming;
    for (const node of picked) this.mark(node, { "data-picked": "" });
    for (const item of items) {
      const nodes = isConfirming ? [touched] : this.nodesOf(item.piece);
      // Of two like cards only the other is offered, but a token may be its own answer, as for a Mmm Pie.
      for (const node of nodes.filter((node) => isConfirming || !picked.includes(node))) {
        this.offers.set(node, item);
        this.mark(node, { "data-offer": this.tone(item), role: "button", tabindex: 0, "aria-label": item.text });
      }
    }
    byId("question").textContent = step?.question ?? "";
    byId("choices").replaceChildren(...items.map((item, place) => this.button(item, place)));
    byId("back").hidden = this.trail.length < 2;
    if (!step) return this.advise("");
    if (this.hint) this.advise("hint", element("b", "", "champion says:"), " ", this.hint.reason);
    else this.advise("", ...(this.explain(touched?.querySelector(".tp-card") ?? touched) ?? [this.trail[0].item.tip]));
    byId("question").focus({ preventScroll: true });
  }

  tone(item) {
    return this.hint && leadsTo(item, this.hint.action) ? "hinted" : "";
  }

  /** Sets attributes until the next drawing. */
  mark(node, attributes) {
    for (const [name, value] of Object.entries(attributes)) {
      const before = node.getAttribute(name);
      this.undoMarks.unshift(() => (before === null ? node.removeAttribute(name) : node.setAttribute(name, before)));
      node.setAttribute(name, value);
    }
  }

  button(item, place) {
    const [title, detail] = item.text.split(": ");
    const words = element("span", "words", element("b", "", title), " ", element("small", "", detail ?? ""));
    const key = element("kbd", "", place < 9 ? place + 1 : "");
    const picture = element("span", "picture", ...this.pictureOf(item.piece));
    key.ariaHidden = picture.ariaHidden = "true";
    const button = element("button", `choice ${this.tone(item)}`, picture, words, key);
    button.addEventListener("click", (event) => this.choose(item, event));
    return button;
  }

  pictureOf(piece) {
    const [kind, ...names] = piece?.split(":") ?? [];
    if (["hand", "discard", "stash"].includes(kind)) return [this.table.card(names.at(-1))];
    if (["deck", "seat"].includes(kind)) return [this.table.card("hidden")];
    if (!kind) return [];
    const picture = element("span", kind === "die" ? "tp-die" : "tp-chip");
    picture.dataset.token = names[0] ?? "";
    picture.append(this.nodesOf(piece)[0].querySelector("svg").cloneNode(true));
    return [picture];
  }
}
