// Plays a practice game at the viewer's table. The arena sends frames to draw and a menu of moves: this knows no rules.

import { Menu, element } from "./menu.js";
import { callGame, recall, remember, rememberGame, startGame } from "./practice.js";

const VISITOR = 0;
const RETRY_MS = 3000;
const SLOW_MS = 1500;
const DOUBLE_PRESS_MS = 300;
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
    this.movedAt = -Infinity;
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

  press({ key, repeat, altKey, ctrlKey, metaKey }) {
    if (repeat || altKey || ctrlKey || metaKey) return;
    // The arena may answer between the two halves of a double press.
    const isSecondPress = performance.now() < this.movedAt + DOUBLE_PRESS_MS;
    if (key === "Escape") this.state === "showing" ? this.skip() : this.menu.back();
    else if (key.toLowerCase() === "h") this.askForHint();
    else if (/^[1-9]$/.test(key) && !isSecondPress) byId("choices").children[Number(key) - 1]?.click();
  }

  showTrouble(message, tone = "bad") {
    byId("trouble").className = `notice ${tone}`;
    byId("trouble").hidden = !message;
    byId("trouble").textContent = message;
  }

  /** Fetches the game and shows it as it now stands, with `news()`. It keeps trying while the arena is away. */
  async load(news = () => "") {
    this.menu.close();
    this.state = "waiting";
    try {
      this.take(await this.request("GET", this.id));
    } catch (refusal) {
      if (refusal.status !== 404) setTimeout(() => this.load(news), RETRY_MS);
      return this.showTrouble(refusal.message);
    }
    this.showTrouble(news());
    this.root.scrollIntoView({ block: "nearest" });
    this.skip();
  }

  /** Sends a request about the game, and says so if its reply is slow to come. */
  async request(method, path, body) {
    const timer = setTimeout(() => this.showTrouble("Waiting for the arena…", "info"), SLOW_MS);
    try {
      const reply = await callGame(method, path, body);
      this.showTrouble("");
      return reply;
    } finally {
      clearTimeout(timer);
    }
  }

  async move(action) {
    const { number } = this.game;
    this.movedAt = performance.now();
    this.menu.close();
    this.state = "waiting";
    this.showTrouble("");
    try {
      this.take(await this.request("POST", `${this.id}/moves`, { number, action }), true);
    } catch ({ status, message }) {
      if (status === 409) return this.load(() => "This game had gone on in another tab. Here it is as it stands.");
      // Only the arena knows whether the move was made.
      const refused = status ? message : "That move didn't reach the arena. Make it again.";
      return this.load(() => (this.game.number === number ? refused : ""));
    }
    this.showNext();
  }

  take(game, hasMoved = false) {
    this.game = game;
    this.frames.length = game.page.first_frame;
    for (const frame of game.page.frames)
      this.frames.push({ ...frame, table: { ...this.frames.at(-1)?.table, ...frame.changes } });
    rememberGame(game, hasMoved);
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
    // A phone has no room for a table of four as well. If the whole prompt doesn't fit, the choices come first.
    for (const part of ["hint", "choices"]) byId(part).scrollIntoView({ block: "nearest" });
  }

  async askForHint() {
    if (this.state !== "asking") return;
    const { game } = this;
    try {
      const hint = await this.request("GET", `${this.id}/hint`);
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
    byId("ties").textContent = this.frames.at(-1).ties.join(" ");
    byId("share").href = `/play/replays/${this.game.replay_id}`;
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
      button.scrollIntoView({ block: "nearest" }); // If both don't fit, the reason comes first.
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
