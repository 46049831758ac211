// A Trash Pandas bot in Node, with no packages. The protocol is in docs/protocol.md.
//
//     node examples/node-bot.js [PORT]
//
// The port is 8080 unless given; 0 takes a free one. Set HOST=0.0.0.0 to listen beyond this machine.

const http = require("node:http");

const MAX_REQUEST_BYTES = 1024 * 1024;
// Cards come in before they are stashed.
const TOKEN_ORDER = ["recycle", "draw_two", "bandit_mask", "steal", "stash_two", "draw_or_stash"];

// Every legal action gets a value, and the best is played. A tie goes to the earlier, so to the default.
function decide(request) {
  const values = request.legal_actions.map((action) => value(action, request));
  return request.legal_actions[values.indexOf(Math.max(...values))];
}

function value(action, request) {
  const { state } = request;
  switch (action.type) {
    case "roll": // With n tokens held, n rolls in 6 are a bust.
      return state.tokens.length < (state.hand.nanners || state.hand.blammo ? 4 : 3) ? 1 : -1;
    case "match":
      return 1;
    case "play":
      return playValue(action, request);
    case "resolve":
    case "skip":
      return 100 * (TOKEN_ORDER.length - TOKEN_ORDER.indexOf(action.token)) + tokenValue(action, request);
    default:
      return 0;
  }
}

function playValue(action, request) {
  const { state, decision } = request;
  switch (action.card) {
    case "doggo":
    case "kitteh":
      return 1;
    case "nanners":
      return state.tokens.length >= 2 ? 2 : -1;
    case "blammo":
      return decision.kind === "bust" ? 1 : -1;
    case "mmm_pie":
      return action.token === "draw_two" && state.deck > 3 ? 1000 : -1;
    case "shiny":
      return decision.kind === "resolve" ? 1000 + stashValue(action.take, request) : -1;
    default:
      return -1;
  }
}

function tokenValue(action, request) {
  if (action.type === "skip") return 0;
  if (action.stash) return action.stash.reduce((sum, card) => sum + stashValue(card, request), 0);
  if (action.token === "steal") return request.state.players[action.target].hand;
  if (action.token === "recycle") return { stash_two: 4, draw_two: 3, draw_or_stash: 2 }[action.take] ?? 1;
  return 0;
}

// A card is worth more the more its majority pays, until that majority is safe.
function stashValue(card, { game, state, seat }) {
  const { count, points } = game.rules.deck[card] ?? {};
  if (!points) return 1;
  const stashed = (state.face_down[card] ?? 0) + (state.players[seat].face_up[card] ?? 0);
  return 2 * stashed > count ? 0.1 : 1 + points[0] / count / (1 + stashed);
}

function answer(body) {
  const request = JSON.parse(body);
  return request.type === "decide" ? { action: decide(request).id } : {};
}

const server = http.createServer((incoming, response) => {
  const chunks = [];
  let size = 0;
  incoming.on("data", (chunk) => {
    size += chunk.length;
    if (size > MAX_REQUEST_BYTES) incoming.destroy();
    else chunks.push(chunk);
  });
  incoming.on("end", () => {
    let reply;
    try {
      reply = answer(Buffer.concat(chunks).toString());
    } catch (error) {
      response.statusCode = 400;
      reply = { error: `POST a request of the Trash Pandas protocol. ${error.message}` };
    }
    response.setHeader("Content-Type", "application/json");
    response.end(JSON.stringify(reply));
  });
});

function fail(message) {
  console.error(message);
  process.exit(1);
}

const port = process.argv[2] ?? "8080";
const host = process.env.HOST || "127.0.0.1";
if (!/^\d+$/.test(port) || Number(port) > 65535) fail("Usage: node node-bot.js [PORT], from 0 to 65535.");
server.on("error", (error) => fail(`Can't listen on ${host}:${port} (${error.code}). Try another port.`));
server.listen(Number(port), host, () => {
  console.log(`http://${host.includes(":") ? `[${host}]` : host}:${server.address().port}`);
});
