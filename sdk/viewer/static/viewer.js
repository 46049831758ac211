// Draws the frames that sdk/viewer/frames.py makes. It knows no rules, and never parses text as HTML.
(() => {
  "use strict";

  const FRAME_MS = 1000;
  // Safari refuses more than a hundred changes of address in half a minute.
  const ADDRESS_DELAY_MS = 320;
  const MEASURED_CAPTIONS = 12;
  const LISTED_MISTAKES = 10;
  const DOT_PX = 26; // As wide as a dot's button in viewer-analysis.css.
  const PLACES = ["1st", "2nd", "3rd", "4th"];
  const KEYS = { ArrowLeft: "back", ArrowRight: "forward", " ": "play", Home: "start", End: "end" };
  const SHIFTED_KEYS = { ArrowLeft: "previous-turn", ArrowRight: "next-turn" };

  function element(tag, className, text = "") {
    return Object.assign(document.createElement(tag), { className, textContent: text });
  }

  function svgElement(tag, attributes) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  }

  function setData(node, name, value) {
    if (value === null || value === undefined) delete node.dataset[name];
    else node.dataset[name] = value;
  }

  function label(node, text) {
    node.setAttribute("aria-label", text);
    node.title = text;
  }

  const showArt = (node, name) => node.querySelector("use").setAttribute("href", `#tp-${name}`);
  const total = (pile) => Object.values(pile).reduce((sum, count) => sum + count, 0);

  /** Returns the frames of a seat's view, or of the full view for null, each with the whole table as it then stands. */
  function framesFor(data, seat) {
    const view = data.views[seat === null ? 0 : seat + 1];
    let table = {};
    let asked = 0;
    return view.frames.map((place, step) => {
      const frame = data.frames[place];
      table = { ...table, ...frame.changes };
      // Decisions are numbered as `panda replay --decision` takes them.
      const number = typeof frame.decision?.ms === "number" ? ++asked : null;
      return { ...frame, table, number, moment: view.moments[step] };
    });
  }

  function decisionParts(decision) {
    if (!decision) return [];
    const { ms, note, fault, mistake, reason } = decision;
    return [
      element("span", "tp-time", ms === null ? "by default" : `${ms ? ms.toLocaleString("en") : "<1"} ms`),
      fault && element("span", "tp-fault", fault),
      mistake && element("span", "tp-mistake", mistake),
      reason && element("span", "tp-reason", reason),
      note && element("q", "tp-note", note),
    ].filter(Boolean);
  }

  /** Draws the table: the seats, the piles, the die and the tokens. */
  class Table {
    constructor(root) {
      this.root = root.querySelector(".tp-table");
      this.drawn = {};
      this.fadeIns = [];
      this.seats = [...root.querySelectorAll(".tp-seat")];
      const cards = [...root.querySelector(".tp-cards").content.children];
      this.cards = Object.fromEntries(cards.map((card) => [card.dataset.card, card]));
    }

    find(selector) {
      return this.root.querySelector(selector);
    }

    card(id) {
      return document.importNode(this.cards[id], true);
    }

    describePile(pile) {
      const name = (id) => this.cards[id].textContent || "unseen";
      return (
        Object.entries(pile)
          .map(([id, count]) => `${count} ${name(id)}`)
          .join(", ") || "empty"
      );
    }

    draw(table, viewpoint) {
      setData(this.root, "viewpoint", viewpoint);
      this.find(".tp-moving-cards").replaceChildren();
      for (const destination of this.fadeIns.splice(0)) destination.cancel();
      const before = this.drawn;
      const changed = (pile) => table[pile] !== before[pile];
      this.drawn = table;
      this.drawDeck(table.deck);
      if (changed("discard")) this.drawDiscard(table.discard);
      this.drawDie(table);
      for (const token of this.root.querySelectorAll(".tp-token")) this.drawToken(token, table);
      this.seats.forEach((node, seat) => {
        this.drawPlate(node, seat, table, viewpoint);
        if (changed(`hand${seat}`)) this.drawHand(node.querySelector(".tp-hand"), table[`hand${seat}`]);
        this.drawStash(node.querySelector(".tp-stash"), seat, table);
      });
      this.root.classList.toggle("tp-over", Boolean(table.verdict));
      this.find(".tp-verdict").hidden = !table.verdict;
      this.find(".tp-verdict").classList.toggle("tp-no-winner", !table.winners?.length);
      this.find(".tp-verdict strong").textContent = table.verdict ?? "";
    }

    drawDeck(deck) {
      const left = total(deck);
      setData(this.find(".tp-deck"), "left", left);
      label(this.find(".tp-deck"), `Deck: ${left} left`);
      this.find(".tp-deck-count").textContent = left;
    }

    drawDiscard(pile) {
      const discard = this.find('[data-pile="discard"]');
      label(discard, `Discard pile: ${this.describePile(pile)}`);
      const stacks = Object.entries(pile)
        .reverse()
        .map(([id, count]) => {
          const stack = element("span", "");
          stack.append(this.card(id), element("b", "tp-badge", count > 1 ? count : ""));
          return stack;
        });
      discard.replaceChildren(...stacks);
    }

    drawDie(table) {
      const die = this.find(".tp-die");
      const face = table.die ? this.find(`.tp-token[data-token="${table.die}"]`).dataset.name : "not rolled";
      setData(die, "token", table.die);
      showArt(die, table.die ?? "raccoon");
      die.classList.toggle("tp-bust", table.bust);
      label(die, `Die: ${face}${table.bust ? ", a bust" : ""}`);
      this.find(".tp-turn").textContent = table.bonus
        ? "Bonus turn"
        : table.turn
          ? `Turn ${table.turn}`
          : "Die";
    }

    drawToken(node, table) {
      const copies = table.tokens.filter((token) => token === node.dataset.token).length;
      const state = copies ? "held" : table.taken.includes(node.dataset.token) ? "used" : "free";
      setData(node, "state", state);
      node.querySelector(".tp-badge").textContent = copies > 1 ? `×${copies}` : state === "used" ? "✓" : "";
      node.setAttribute("aria-label", `${node.dataset.name} token: ${state}${copies > 1 ? " twice" : ""}`);
    }

    drawPlate(node, seat, table, viewpoint) {
      const rank = table.ranks?.[seat];
      node.setAttribute("aria-current", table.active === seat);
      node.querySelector(".tp-status").textContent = table[`status${seat}`] ?? "";
      node.querySelector(".tp-rank").textContent = rank ? PLACES[rank - 1] : "";
      setData(node.querySelector(".tp-rank"), "rank", rank);
      node.querySelector(".tp-score b").textContent = table.scores?.[seat] ?? "";
      const unit = viewpoint === null || table.verdict ? "pts" : "pts in sight";
      node.querySelector(".tp-score small").textContent = table.scores ? unit : "";
    }

    drawHand(node, hand) {
      const ids = Object.entries(hand).flatMap(([id, count]) => Array(count).fill(id));
      const slots = ids.map((id, at) => {
        const slot = element("span", "");
        slot.style.setProperty("--tilt", ids.length > 1 ? (2 * at) / (ids.length - 1) - 1 : 0);
        slot.append(this.card(id));
        return slot;
      });
      node.replaceChildren(...slots);
      label(node, `Hand: ${this.describePile(hand)}`);
    }

    drawStash(node, seat, table) {
      const down = table[`face_down${seat}`];
      const up = table[`face_up${seat}`];
      [...node.children].forEach((stack, column) => {
        const id = stack.dataset.card;
        const count = (down[id] ?? 0) + (up[id] ?? 0);
        const points = table.points?.[seat][column];
        setData(stack, "count", count);
        stack.querySelector(".tp-badge").textContent = count || "";
        stack.querySelector(".tp-face-up").hidden = !up[id];
        stack.querySelector(".tp-face-up span").textContent = up[id] ?? "";
        stack.querySelector(".tp-points").textContent = points ? `+${points}` : "";
      });
      label(node, `Stash, face down: ${this.describePile(down)}. Face up: ${this.describePile(up)}`);
    }

    /** Animates the roll, the moving cards or the result of a frame that has just been drawn. */
    animate(frame, duration) {
      if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
      const timing = { duration, easing: "ease-out" };
      if (frame.type === "roll") {
        const tumble = [
          "translate(-34px, -26px) rotate(-300deg) scale(0.7)",
          "rotate(14deg) scale(1.12)",
          "none",
        ];
        this.find(".tp-die").animate({ transform: tumble, offset: [0, 0.7, 1] }, timing);
      }
      if (frame.type === "end")
        this.find(".tp-verdict").animate({ scale: [0.6, 1.04, 1], opacity: [0, 1, 1] }, timing);
      for (const [source, target, cards] of frame.transfers ?? []) {
        cards.forEach((id, at) => {
          const motion = { duration, delay: (at * duration) / 4, easing: "ease-in-out", fill: "backwards" };
          const destination = this.findCard(target, id, cards.slice(0, at).filter((other) => other === id).length);
          this.moveCard(id, this.findCard(source, id), destination, motion);
          // A card that joins a hand is already drawn there, and must not show before it lands.
          if (destination.closest(".tp-hand"))
            this.fadeIns.push(destination.animate({ opacity: [0, 0, 0, 1, 1] }, motion));
        });
      }
    }

    moveCard(id, from, to, timing) {
      const layer = this.find(".tp-moving-cards");
      const card = layer.appendChild(this.card(id));
      const origin = layer.getBoundingClientRect();
      const scale = origin.width / layer.offsetWidth; // A page may enlarge the viewer.
      const over = (node) => {
        const box = node.getBoundingClientRect();
        const x = (box.x - origin.x + box.width / 2) / scale - card.offsetWidth / 2;
        return `${x}px ${(box.y - origin.y + box.height / 2) / scale - card.offsetHeight / 2}px`;
      };
      const path = { translate: [over(from), over(to)], scale: [1, 1.35, 1], opacity: [1, 1, 1, 1, 0] };
      card.animate(path, timing).onfinish = () => card.remove();
    }

    /** Finds the last card of this kind in a pile, after skipping `skip` of them, or else the pile. */
    findCard(name, id, skip = 0) {
      const pile = this.find(`[data-pile="${name}"]`) ?? this.seats[name.at(-1)].querySelector(".tp-stash");
      const lying = (kind) => [
        ...pile.querySelectorAll(`span:not([data-count="0"]) > .tp-card[data-card="${kind}"]`),
      ];
      return lying(id).at(-1 - skip) ?? lying(id)[0] ?? lying("hidden").at(-1) ?? pile;
    }
  }

  /** Draws the game so far: a line of text for each frame, and a line on the chart for each seat. */
  class GameLog {
    constructor(root) {
      this.log = root.querySelector(".tp-log");
      this.chart = root.querySelector(".tp-chart");
      this.title = root.querySelector(".tp-chart-title");
    }

    restart(viewpoint) {
      this.log.replaceChildren();
      this.title.textContent =
        viewpoint === null ? "Points, if the game ended now" : "Points for the cards in sight";
    }

    draw(frames, step) {
      const told = frames.slice(0, step + 1);
      while (this.log.children.length > told.length) this.log.lastChild.remove();
      this.log.append(...told.slice(this.log.children.length).map((frame) => this.line(frame)));
      this.log.scrollTop = this.log.scrollHeight;
      if (frames.length > 1) this.drawChart(frames, told);
    }

    drawChart(frames, told) {
      const top = Math.max(10, ...told.map((frame) => Math.max(...frame.table.scores)));
      this.chart.setAttribute("viewBox", `0 0 ${frames.length - 1} ${top}`);
      [...this.chart.children].forEach((line, seat) => {
        line.setAttribute(
          "points",
          told.map((frame, x) => `${x},${top - frame.table.scores[seat]}`).join(" "),
        );
      });
    }

    line(frame) {
      const line = element("li", "", frame.text);
      setData(line, "seat", frame.seat);
      setData(line, "type", frame.type);
      line.append(...decisionParts(frame.decision));
      return line;
    }
  }

  /** Draws a game's analysis (sdk/viewer/analysis.py): the chances along the timeline, and beside the table. */
  class Chances {
    /** `moves` has the moment of each of the game's moves. */
    constructor(root, analysis, moves) {
      this.analysis = analysis;
      this.moves = moves;
      this.chart = root.querySelector(".tp-chances");
      this.rows = [...root.querySelector(".tp-odds").children];
      root.classList.add("tp-analysed");
      root.querySelector(".tp-analysis").hidden = false;
    }

    /** Gives each of a view's frames its `chances`, and each of its decisions that was one a `mistake`. */
    annotate(frames) {
      const { chances, mistakes } = this.analysis;
      const mistakeAt = new Map(mistakes.map((mistake) => [this.moves[mistake.move], mistake]));
      frames.forEach((frame, step) => {
        // The chances before a move stand from the last frame that leads up to it.
        const shownUntil = frames[step + 1]?.moment;
        const move = this.moves.findLastIndex((moment) => moment <= shownUntil);
        frame.chances = chances.at(shownUntil === undefined ? -1 : Math.max(0, move));
        const { points_lost: lost, played_text: played, reason } = mistakeAt.get(frame.moment) ?? {};
        if (!played || !frame.decision) return;
        const mistake = `“${played}” cost ${lost.toFixed(1)} points.`;
        frame.decision = { ...frame.decision, lost, played, mistake, reason: `Better: ${reason}` };
      });
    }

    /** Draws a band for each seat, with seat 0's at the bottom, and counts the mistakes in this view. */
    drawTimeline(frames, viewpoint) {
      const edge = (seats) =>
        frames.map(({ chances }, x) => `${x},${1 - chances.slice(0, seats).reduce((sum, each) => sum + each, 0)}`);
      const band = (seat) => [...edge(seat + 1), ...edge(seat).reverse()].join(" ");
      this.chart.setAttribute("viewBox", `0 0 ${frames.length - 1} 1`);
      this.chart.replaceChildren(
        ...this.rows.map((_, seat) => svgElement("polygon", { points: band(seat), "data-seat": seat })),
      );
      this.rows.forEach((row, seat) => {
        const count = frames.filter((frame) => frame.seat === seat && frame.decision?.mistake).length;
        // A default that was played after a fault is not judged, so such a seat was not free of mistakes.
        const none = frames.at(-1).table[`status${seat}`] ?? "No mistakes";
        const textContent = count ? `${count} mistake${count === 1 ? "" : "s"} ›` : none;
        const hidden = ![null, seat].includes(viewpoint);
        Object.assign(row.querySelector("button"), { textContent, disabled: !count, hidden });
      });
    }

    drawStep({ chances }) {
      for (const [seat, row] of this.rows.entries()) {
        row.querySelector("b").textContent = `${Math.round(100 * chances[seat])}%`;
      }
    }
  }

  /** Offers a view's costliest mistakes, as a ranked list and as dots over the timeline. */
  class WorstMistakes {
    /** `go` is given the step of the one that is chosen. */
    constructor(root, go) {
      this.list = root.querySelector(".tp-worst");
      this.title = root.querySelector(".tp-worst-title");
      this.dots = root.querySelector(".tp-dots");
      this.go = go;
    }

    draw(frames) {
      const ranked = frames
        .flatMap(({ seat, table, decision }, step) => (decision?.mistake ? [{ ...decision, seat, step, turn: table.turn }] : []))
        .sort((a, b) => b.lost - a.lost);
      this.title.hidden = this.list.hidden = !ranked.length;
      this.list.replaceChildren(...ranked.slice(0, LISTED_MISTAKES).map((mistake) => this.item(mistake)));
      // A dot is left out if it would overlap a costlier one's, so that a touch always opens the one under it.
      const [last, width, shown] = [frames.length - 1, this.dots.offsetWidth, []];
      for (const mistake of ranked) {
        if (shown.every(({ step }) => (Math.abs(step - mistake.step) * width) / last >= DOT_PX)) shown.push(mistake);
      }
      shown.sort((a, b) => a.step - b.step);
      this.dots.replaceChildren(...shown.map((mistake) => this.dot(mistake, mistake.step / last, ranked[0].lost)));
    }

    button(className, { seat, step }) {
      const button = Object.assign(element("button", className), { type: "button" });
      Object.assign(button.dataset, { seat, step });
      button.addEventListener("click", () => this.go(step));
      return button;
    }

    item(mistake) {
      const [item, button] = [element("li", ""), this.button("", mistake)];
      button.append(element("b", "", `−${mistake.lost.toFixed(1)}`), element("span", "", mistake.played));
      button.append(element("small", "", `Turn ${mistake.turn}`));
      item.append(button);
      return item;
    }

    /** Makes a dot whose area shows its cost, beside the costliest's. */
    dot(mistake, place, mostLost) {
      const dot = this.button("tp-dot", mistake);
      label(dot, `Turn ${mistake.turn}: ${mistake.mistake}`);
      dot.style.left = `${100 * place}%`;
      dot.style.setProperty("--size", `${Math.max(5, 20 * Math.sqrt(mistake.lost / mostLost))}px`);
      return dot;
    }
  }

  /** Chooses the frame and the viewpoint to show, from the controls, the keys and the address. */
  class Playback {
    /** A viewer that `isEmbedded` leaves the keys, the address and the window to the page's own script. */
    constructor(root, { isEmbedded = false } = {}) {
      this.root = root;
      this.isEmbedded = isEmbedded;
      this.data = JSON.parse(this.find(".tp-film").textContent);
      this.table = new Table(root);
      this.gameLog = new GameLog(root);
      this.worstMistakes = new WorstMistakes(root, (step) => this.goToMistake(step));
      const opening = this.find(".tp-viewpoint [selected]");
      this.openingSeat = opening && Number(opening.value);
      this.playing = false;
      this.commands = {
        play: () => (this.playing ? this.pause() : this.play()),
        back: () => this.go(this.step - 1),
        forward: () => this.go(this.step + 1),
        start: () => this.go(0),
        end: () => this.go(this.last),
        "previous-turn": () => this.go(this.turns.findLast((step) => step < this.step) ?? 0),
        "next-turn": () => this.go(this.turns.find((step) => step > this.step) ?? this.last),
        link: () => this.copyLink(),
      };
      if (this.data.analysis) this.chances = new Chances(root, this.data.analysis, this.data.moves);
      this.readAddress();
      this.listen();
    }

    find(selector) {
      return this.root.querySelector(selector);
    }

    button(command) {
      return this.find(`[data-command="${command}"]`);
    }

    get last() {
      return this.frames.length - 1;
    }

    get frameMs() {
      return FRAME_MS / this.find(".tp-speed").value;
    }

    listen() {
      for (const button of this.root.querySelectorAll("[data-command]")) {
        button.addEventListener("click", this.commands[button.dataset.command]);
      }
      this.find(".tp-slider").addEventListener("input", (event) => this.go(event.target.valueAsNumber));
      this.find(".tp-viewpoint").addEventListener("change", ({ target }) => {
        const { moment } = this.frames[this.step];
        this.setViewpoint(target.value === "" ? null : Number(target.value));
        this.show(this.frames.findLastIndex((frame) => frame.moment <= moment));
        this.writeAddressSoon();
      });
      this.gameLog.log.addEventListener("click", (event) => {
        const step = [...this.gameLog.log.children].indexOf(event.target.closest("li"));
        if (step >= 0 && getSelection().isCollapsed) this.go(step);
      });
      this.root.querySelectorAll(".tp-odds button").forEach((button, seat) => {
        button.addEventListener("click", () => this.goToNextMistake(seat));
      });
      this.root.addEventListener("analysis", ({ detail }) => {
        this.chances = new Chances(this.root, detail, this.data.moves);
        this.setViewpoint(this.viewpoint);
        this.show(this.step);
      });
      if (this.isEmbedded) return;
      document.addEventListener("keydown", (event) => this.press(event));
      addEventListener("hashchange", () => {
        if (/^$|\b(step=|seat=|decision=|fault\b)/.test(location.hash)) this.readAddress();
        else this.writeAddress(); // A link such as "Skip to the content" has replaced the moment.
      });
      addEventListener("resize", () => {
        this.reserveCaptionHeight();
        this.worstMistakes.draw(this.frames);
      });
    }

    goToMistake(step) {
      this.go(step);
      this.find(".tp-caption").scrollIntoView({ block: "nearest" }); // On a phone the list is far below it.
    }

    goToNextMistake(seat) {
      const steps = this.frames.flatMap((frame, step) => (frame.seat === seat && frame.decision?.mistake ? [step] : []));
      this.go(steps.find((step) => step > this.step) ?? steps[0]);
    }

    press(event) {
      const { target, key } = event;
      const command = (event.shiftKey ? SHIFTED_KEYS : KEYS)[key];
      if (!command || event.altKey || event.ctrlKey || event.metaKey) return;
      const ours = target === document.body || this.root.contains(target) || target.contains(this.root);
      if (!ours || (key === " " && target.matches("select, button, summary"))) return;
      // Left and Right step even in a menu, where they would change the seat. Up and Down still choose.
      event.preventDefault();
      this.commands[command]();
    }

    setViewpoint(seat) {
      this.viewpoint = seat;
      this.frames = framesFor(this.data, seat);
      this.chances?.annotate(this.frames);
      this.chances?.drawTimeline(this.frames, seat);
      this.turns = this.frames.flatMap((frame, step) => (frame.type === "turn" ? [step] : []));
      this.gameLog.restart(seat);
      this.find(".tp-viewpoint").value = seat ?? "";
      this.find(".tp-slider").max = this.last;
      const marks = this.frames.flatMap((frame, step) => {
        const x = `${(100 * step) / this.last}%`;
        if (frame.decision?.fault) return [svgElement("circle", { cx: x, cy: 4, r: 3 })];
        return frame.type === "turn"
          ? [svgElement("line", { x1: x, x2: x, y1: 25, y2: 30, "data-seat": frame.seat })]
          : [];
      });
      this.find(".tp-marks").replaceChildren(...marks);
      this.worstMistakes.draw(this.frames);
      this.reserveCaptionHeight();
    }

    /** Makes the caption as tall as this view's longest texts need, so that the controls stay still. */
    reserveCaptionHeight() {
      const caption = this.find(".tp-caption");
      // By width, since a few wide letters fill a line sooner than many narrow ones.
      const ruler = document.createElement("canvas").getContext("2d");
      ruler.font = `16px ${getComputedStyle(caption).fontFamily}`;
      const width = ({ text, decision }) =>
        ruler.measureText([text, decision?.note, decision?.fault, decision?.mistake, decision?.reason].join("")).width;
      const measured = this.frames.map((frame) => ({ frame, width: width(frame) })).sort((a, b) => b.width - a.width);
      const longest = measured.slice(0, MEASURED_CAPTIONS).map(({ frame }) => frame);
      const samples = longest.map((frame) => this.drawCaption(caption.cloneNode(true), frame));
      for (const sample of samples) sample.style.minHeight = "";
      caption.after(...samples);
      const height = Math.max(...samples.map((sample) => sample.getBoundingClientRect().height));
      for (const sample of samples) sample.remove();
      caption.style.minHeight = `${Math.ceil(height)}px`;
    }

    drawCaption(caption, frame) {
      setData(caption, "seat", frame.seat);
      caption.querySelector(".tp-sentence").textContent = frame.text;
      const number = frame.number ? [element("span", "tp-number", `Decision ${frame.number} ·`)] : [];
      caption.querySelector(".tp-decision").replaceChildren(...number, ...decisionParts(frame.decision));
      return caption;
    }

    show(step) {
      this.step = Math.max(0, Math.min(step, this.last));
      const frame = this.frames[this.step];
      this.table.draw(frame.table, this.viewpoint);
      this.chances?.drawStep(frame);
      this.drawCaption(this.find(".tp-caption"), frame);
      this.find(".tp-counter").textContent = `${this.step} / ${this.last}`;
      this.find(".tp-slider").value = this.step;
      this.find(".tp-slider").setAttribute("aria-valuetext", `Step ${this.step} of ${this.last}`);
      for (const command of ["back", "previous-turn"]) this.button(command).ariaDisabled = this.step === 0;
      for (const command of ["forward", "next-turn"])
        this.button(command).ariaDisabled = this.step === this.last;
      this.gameLog.draw(this.frames, this.step); // Last, since scrolling the log has the page laid out.
    }

    moveTo(step) {
      const from = this.step;
      this.show(step);
      if (this.step === from + 1)
        this.table.animate(this.frames[this.step], Math.min(600, this.frameMs * 0.7));
      this.writeAddressSoon();
    }

    go(step) {
      this.pause();
      this.moveTo(step);
    }

    play() {
      this.setPlaying(true);
      const tick = () => {
        this.moveTo(this.step === this.last ? 0 : this.step + 1);
        if (this.step === this.last) this.pause();
        else this.timer = setTimeout(tick, this.frameMs);
      };
      tick();
    }

    pause() {
      clearTimeout(this.timer);
      this.setPlaying(false);
    }

    setPlaying(playing) {
      this.playing = playing;
      const name = playing ? "Pause" : "Play";
      showArt(this.button("play"), name.toLowerCase());
      Object.assign(this.button("play"), { ariaLabel: name, title: `${name} (Space)` });
      // A screen reader could not keep up, and would go on talking long after a pause.
      this.find(".tp-caption").ariaLive = playing ? "off" : "polite";
    }

    /**
     * Shows what the address names. `seat=N` or `seat=all` chooses the view. The moment is `step=N`,
     * `step=end`, `decision=N`, `fault` for the first fault, or `fault=N` for seat N's first.
     */
    readAddress() {
      const fields = new URLSearchParams(this.isEmbedded ? "" : location.hash.slice(1));
      const number = (name) => (/^\d+$/.test(fields.get(name)) ? Number(fields.get(name)) : null);
      this.cancelAddressWrite();
      this.pause();
      // A seat's view leaves out the others' faults, so a link to a fault doesn't use the opening seat.
      const seat = fields.has("seat") || fields.has("fault") ? number("seat") : this.openingSeat;
      this.setViewpoint(seat < this.data.names.length ? seat : null);
      const decision = fields.size ? number("decision") : this.data.decision;
      const isWanted = fields.has("fault")
        ? (frame) => frame.decision?.fault && [null, frame.seat].includes(number("fault"))
        : (frame) => frame.number && frame.number === decision;
      const step = fields.get("step") === "end" ? this.last : number("step");
      this.show(step ?? this.frames.findIndex(isWanted));
    }

    writeAddress() {
      this.cancelAddressWrite();
      const seat = this.viewpoint ?? (this.openingSeat === null ? null : "all");
      history.replaceState(null, "", `#step=${this.step}${seat === null ? "" : `&seat=${seat}`}`);
    }

    /** Writes the address after a delay, which later steps don't extend: fast play would never end it. */
    writeAddressSoon() {
      if (!this.isEmbedded) this.addressTimer ??= setTimeout(() => this.writeAddress(), ADDRESS_DELAY_MS);
    }

    cancelAddressWrite() {
      clearTimeout(this.addressTimer);
      this.addressTimer = null;
    }

    async copyLink() {
      this.pause();
      this.writeAddress();
      let news = "The link to this moment is copied.";
      try {
        await navigator.clipboard.writeText(location.href);
      } catch {
        news = "The link to this moment is in the address bar: copy it from there.";
      }
      this.find(".tp-decision").replaceChildren(element("span", "", news));
    }
  }

  function start() {
    const root = document.querySelector(".tp-film")?.closest(".tp-viewer");
    if (root) new Playback(root);
  }

  // For pages that fetch a viewer later, or play on its table. This is no module, since a saved page has it inline.
  Object.assign(window, { TrashPandasPlayback: Playback, TrashPandasTable: Table });

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
  else start();
})();
