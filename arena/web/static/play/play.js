// Plays a practice game at the viewer's table. The arena sends frames to draw and a menu of moves: this knows no rules.

import { Menu, element } from "./menu.js";
import { callGame, recall, remember, startGame } from "./practice.js";

const VISITOR = 0;
const KEPT_MS = 24 * 3600 * 1000;
const RETRY_MS = 3000;
const ABOUT_MISTAKES = "champion judged them by what you knew then. Choose one to see the table, and why.";
const byId = (id) => document.getElementById(id);

/** Its `state` is `waiting` for the arena, `showing` what has happened, `asking` for a move, or `over`. */
class PracticeGame {
  constructor(root) {
    this.root = root;
    this.id = root.dataset.id;
    this.table = new window.TrashPandasTable(root);
    this.menu = new Menu(root, this.table, (action) => this.move(action));
    this.log = root.querySelector(".tp-log");
    this.frames = [];
    this.step = -1;
    this.listen();
    this.load();
  }

  get state() {
    return this.root.dataset.state;
  }

  set state(state) {
    this.root.dataset.state = state;
  }

  listen() {
    const pace = byId("pace");
    pace.value = recall("pace") ?? pace.value;
    pace.addEventListener("change", () => remember("pace", pace.value));
    byId("skip").addEventListener("click", () => this.skip());
    byId("hint").addEventListener("click", () => this.askForHint());
    // It takes the place of "Skip ahead", which may have been double-clicked.
    byId("again").addEventListener("click", ({ target, detail }) => detail < 2 && this.playAgain(target));
    document.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => (this.log.scrollTop = this.log.scrollHeight)).observe(this.log);
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  }

  press({ key, repeat, altKey, ctrlKey, metaKey, target }) {
    if (repeat || altKey || ctrlKey || metaKey || target.matches("select")) return;
    if (key === "Escape") this.state === "showing" ? this.skip() : this.menu.back();
    else if (key.toLowerCase() === "h") this.askForHint();
    else if (/^[1-9]$/.test(key)) byId("choices").children[Number(key) - 1]?.click();
  }

  showTrouble(message) {
    byId("trouble").hidden = !message;
    byId("trouble").textContent = message;
  }

  /** Fetches the game and shows it as it now stands, with `news`. It keeps trying while the arena is away. */
  async load(news = "") {
    this.menu.close();
    this.state = "waiting";
    try {
      this.take(await callGame("GET", this.id));
    } catch (refusal) {
      if (refusal.status !== 404) setTimeout(() => this.load(), RETRY_MS);
      return this.showTrouble(refusal.message);
    }
    this.showTrouble(news);
    this.skip();
    this.root.scrollIntoView({ block: "nearest" });
  }

  async move(action) {
    this.menu.close();
    this.state = "waiting";
    this.showTrouble("");
    try {
      this.take(await callGame("POST", `${this.id}/moves`, { number: this.game.number, action }));
    } catch ({ status, message }) {
      // Only the arena knows whether the move was made.
      return this.load(status === 409 ? "This game had gone on in another tab. Here it is as it stands." : message);
    }
    this.showNext();
  }

  take(game) {
    this.game = game;
    this.frames.length = game.page.first_frame;
    for (const frame of game.page.frames)
      this.frames.push({ ...frame, table: { ...this.frames.at(-1)?.table, ...frame.changes } });
    remember("practice-game", JSON.stringify(game.result ? null : { id: this.id, keptUntil: Date.now() + KEPT_MS }));
    this.state = "showing";
  }

  showNext() {
    const frameMs = Number(byId("pace").value);
    if (!frameMs || this.step === this.frames.length - 1) return this.skip();
    this.show(this.step + 1);
    this.table.animate(this.frames[this.step], Math.min(550, frameMs * 0.75));
    if (this.step === this.frames.length - 1) this.ask();
    else this.timer = setTimeout(() => this.showNext(), frameMs);
  }

  skip() {
    if (this.state !== "showing") return;
    clearTimeout(this.timer);
    this.show(this.frames.length - 1);
    this.ask();
  }

  show(step) {
    const frame = this.frames[step];
    this.step = step;
    this.table.draw(frame.table, VISITOR);
    byId("latest").textContent = frame.text;
    byId("latest").dataset.seat = frame.seat;
    for (const { text, seat, type } of this.frames.slice(this.log.children.length, step + 1)) {
      Object.assign(this.log.appendChild(element("li", "", text)).dataset, { seat, type });
    }
    this.log.scrollTop = this.log.scrollHeight;
  }

  ask() {
    if (this.game.result) return this.end();
    this.state = "asking";
    this.menu.open(this.game.page.menu);
  }

  async askForHint() {
    if (this.state !== "asking") return;
    const { game } = this;
    try {
      const hint = await callGame("GET", `${this.id}/hint`);
      if (game !== this.game || this.state !== "asking") return;
      if (hint.number === game.number) this.menu.showHint(hint);
      else this.load();
    } catch ({ status, message }) {
      if (status === 409) this.load();
      else this.showTrouble(message);
    }
  }

  end() {
    const mistakes = this.game.costliest_moves;
    this.state = "over";
    byId("question").textContent = mistakes.length ? "Your costliest moves" : "champion found no fault with your play.";
    byId("mistakes").replaceChildren(...mistakes.map((mistake) => element("li", "", this.mistakeButton(mistake))));
    if (mistakes.length) this.menu.advise("", ABOUT_MISTAKES);
    byId("question").focus({ preventScroll: true });
  }

  /** Makes a button that shows the table as it was before a move, or, pressed again, as it ended. */
  mistakeButton({ turn, frame, played_text, better_text, points_lost, reason }) {
    const button = element(
      "button",
      "mistake",
      element("b", "", `Turn ${turn}`, element("span", "", `−${points_lost.toFixed(1)} points`)),
      element("span", "", element("small", "", "You chose"), " ", played_text),
      element("span", "", element("small", "", "Better"), " ", better_text),
      element("small", "reason", reason),
    );
    button.ariaPressed = "false";
    button.addEventListener("click", () => {
      const isShown = button.ariaPressed === "false";
      for (const each of byId("mistakes").querySelectorAll("button")) each.ariaPressed = String(isShown && each === button);
      this.show(isShown ? frame : this.frames.length - 1);
      this.table.root.scrollIntoView({ block: "nearest" });
    });
    return button;
  }

  async playAgain(button) {
    button.disabled = true;
    try {
      await startGame(this.game.opponents);
    } catch (refusal) {
      button.disabled = false;
      this.showTrouble(refusal.message);
    }
  }
}

new PracticeGame(byId("game"));
