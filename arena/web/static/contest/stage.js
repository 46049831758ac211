// Runs a stage's page: as much of its table as the reader may see, and their own team's games.

import { call } from "../site/api.js";
import { exactTime, fullTime, percent, progressOf, readContest, readMe, shortTime, stagePath, watcher, whyNotInContest } from "./common.js";
import { setUpEntryGames } from "./entry-games.js";
import { fillText, fromTemplate } from "../forms/forms.js";
import { counted, hasChanged, listing, setOptions } from "../forms/listings.js";
import { onSignIn } from "../forms/sign-in.js";

const LOOK_EVERY_S = 30;
const FOLLOW_EVERY_S = 2;
const STAFF_ARE_TOLD = {
  staff: "Only staff can see these results, until you publish them.",
  own: "Published to each team, which sees only its own row.",
  all: "Published to everyone.",
};

const byId = (id) => document.getElementById(id);
const name = byId("stage").dataset.stage;
const versions = byId("versions").querySelector("select");
const showMyGames = setUpEntryGames(byId("my-games"), {});

const refresh = watcher(byId("stage"), async () => {
  const [contest, me] = await Promise.all([readContest(), readMe()]);
  const stage = contest.stages.find((each) => each.name === name);
  const reason = whyNoTable(stage, me);
  const query = me?.staff && versions.value ? `?number=${versions.value}` : "";
  const table = reason ? null : await call("GET", `${stagePath(name)}/table${query}`, me ? {} : { key: null });
  if (me?.alias) showOwnDeadline((await call("GET", "/contest/status")).stages.find((each) => each.stage === name));
  if (hasChanged(byId("stage"), [stage, table, me?.name])) show(table, me, reason);
  byId("signed-out").hidden = Boolean(me?.alias || me?.staff) || stage.published === "staff";
  return table && !table.finished ? FOLLOW_EVERY_S : LOOK_EVERY_S;
});

function showOwnDeadline({ deadline, extended }) {
  byId("due").textContent = `due ${fullTime(deadline)}${extended ? ", with your extension" : ""}`;
}

function whyNoTable({ played, published }, me) {
  if (!played) return "This stage has not been played yet.";
  if (me?.staff) return "";
  if (published === "staff") return "The results have not been published yet.";
  return published === "own" && !me?.alias ? "Each team can see only its own results." : "";
}

function show(table, me, reason) {
  // A team is told the `team` of its own row alone. That is the one that the reader was in then, which may not be today's.
  const own = me?.alias && table?.rows.find((row) => row.team);
  const about = reason || aboutTable(table, me);
  Object.assign(byId("audience"), { textContent: about, hidden: !about });
  byId("to-staff-page").hidden = !me?.staff;
  byId("versions").hidden = !(me?.staff && table?.tables > 1);
  byId("playing").hidden = !table || table.finished;
  byId("results").hidden = !table?.rows.length;
  byId("left-out").hidden = !table?.left_out.length;
  byId("my-games").hidden = !own;
  if (!table) return;

  const earlier = Array.from({ length: table.tables - 1 }, (_, place) => [`${place + 1}`, `Table ${place + 1}, since corrected`]);
  setOptions(versions, [["", `Table ${table.tables}, which counts`], ...earlier.reverse()]);
  fillText(byId("playing"), { progress: progressOf(table), waiting: table.waiting.join(" ") });
  Object.assign(byId("playing").querySelector("progress"), { max: table.games_total, value: table.games_played });
  showBands(table, own);
  const leftOut = table.left_out.map((team) => [team.alias, team.reason]);
  byId("left-out").lastElementChild.replaceChildren(listing("Left out", ["Team", "Why"], leftOut));
  if (!own) return;
  const { number, arrived_at, sha256 } = own.entry;
  fillText(byId("my-games"), { entry: `Hand-in ${number} played, of ${exactTime(arrived_at)}.${sha256 ? ` Its SHA-256 begins ${sha256.slice(0, 12)}.` : ""}` });
  showMyGames(name, own.alias);
}

function aboutTable(table, me) {
  const corrected = table.number > 1 ? `Corrected ${shortTime(table.created_at)}${table.reason ? `: ${table.reason}` : "."}` : "";
  if (table.number < table.tables && me?.staff) return `This table no longer counts, and only staff can see it. ${corrected}`;
  if (me?.staff) return `${STAFF_ARE_TOLD[table.published]} ${corrected}`;
  return table.published === "own" ? `Each of the ${table.teams} teams sees only its own results. ${corrected}` : corrected;
}

/** Draws a group of rows for each band. A house bot stands where its share would put it. */
function showBands({ rows, marks, teams, against }, own) {
  const bands = new Map();
  let band = rows[0]?.band;
  for (const score of [...rows, ...marks].sort((one, other) => other.share - one.share)) {
    band = score.band ?? band;
    if (!bands.has(band)) {
      const size = rows.length === teams ? counted(rows.filter((row) => row.band === band).length, "team") : "";
      bands.set(band, fromTemplate("band", { band: `Band ${band}`, size }));
    }
    bands.get(band).append(scoreRow(score, score === own));
  }
  const table = byId("results").querySelector("table");
  table.replaceChildren(table.tHead, ...bands.values());
  fillText(byId("results"), { against: against.length ? ` against ${against.join(", ")}` : "" });
  byId("about-marks").hidden = !marks.length;
}

function scoreRow({ rank, alias, share, share_low, share_high, games, wins, draws, losses, faults, plays_like }, isOwn) {
  const row = fromTemplate("score-row", {
    rank: rank ?? "",
    alias,
    tag: isOwn ? "you" : plays_like ? `plays like ${plays_like}` : rank ? "" : "house bot",
    share: games ? percent(share) : "–",
    interval: games ? `${(100 * share_low).toFixed(0)}–${percent(share_high, 0)}` : "",
    games: games.toLocaleString(),
    record: [wins, draws, losses].map((count) => count.toLocaleString()).join("–"),
    faults: faults.toLocaleString(),
  });
  row.className = isOwn ? "own" : rank ? "" : "mark";
  row.lastElementChild.classList.add(faults ? "has-faults" : "faint");
  row.querySelector("rect").setAttribute("x", percent(share_low));
  row.querySelector("rect").setAttribute("width", percent(share_high - share_low));
  row.querySelector("circle").setAttribute("cx", percent(share));
  if (!games) row.querySelector("svg").remove();
  return row;
}

versions.addEventListener("change", refresh);
onSignIn(byId("sign-in"), refresh, whyNotInContest);
refresh();
