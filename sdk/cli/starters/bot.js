// A Trash Pandas bot. It gives each legal action a value, and plays the best.
// It reads each request as one line of JSON, and writes its reply as one line. Debug with console.error.

const MAX_BUST_CHANCE = Number(process.env.PANDA_PARAM_MAX_BUST_CHANCE ?? 0.4); // From [params] in bot.toml.

function decide(request) {
  const values = request.legal_actions.map((action) => value(action, request));
  return request.legal_actions[values.indexOf(Math.max(...values))];
}

// Among equals the first is played, and the first of all never spends a card.
function value(action, { state, decision }) {
  if (action.type === "roll") return state.tokens.length / 6 <= MAX_BUST_CHANCE ? 1 : -1;
  if (action.stash) return action.stash.length; // Only stashed cards score. Which ones would win a majority?
  if (action.token === "recycle" && ["stash_two", "draw_two"].includes(action.take)) return 4;
  if (action.type === "resolve") return action.token === "draw_or_stash" ? 0.5 : 3; // Get cards, then stash.
  if (decision.kind === "bust" && ["blammo", "nanners"].includes(action.card)) return 1;
  if (action.type === "match" || ["doggo", "kitteh"].includes(action.card)) return 1;
  return 0;
}

import("node:readline").then(({ createInterface }) => {
  createInterface({ input: process.stdin }).on("line", (line) => {
    const request = JSON.parse(line);
    console.log(JSON.stringify(request.type === "decide" ? { action: decide(request).id } : {}));
  });
});
