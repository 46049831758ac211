// Shows the contest's stages, and lets a team hand in and change its alias. The account page has it too.

import { call } from "../site/api.js";
import { fullTime, readContest, readMe, secondsUntil, shortTime, showTimeLeft, stagePath, watcher } from "./common.js";
import { fillText, fromTemplate, onSubmit, showOutcome } from "../forms/forms.js";
import { setUpHandIn, showHandIns, showWayToHandIn } from "./hand-ins.js";
import { hasChanged } from "../forms/listings.js";

const LOOK_EVERY_S = 30;
const LOOK_AT_CHECKS_EVERY_S = 3;

const byId = (id) => document.getElementById(id);

/** Gives a function that shows it all afresh. `onRead` is told the reader's account, or null, at each look. */
export function setUpMyTeam(onRead = (_me) => {}) {
  const { alias } = byId("alias").elements;

  const refresh = watcher(byId("contest"), async () => {
    const [contest, me] = await Promise.all([readContest(), readMe()]);
    const [status, receipts] = me?.alias ? await Promise.all([call("GET", "/contest/status"), showHandIns(byId("receipts"), {})]) : [null, []];
    showStages(contest.stages, status, me);
    showWayToHandIn(byId("hand-in"), contest.hand_in);
    byId("my-team").hidden = !status;
    alias.defaultValue = status?.alias ?? ""; // Which leaves what has been typed alone.
    onRead(me);
    return receipts.some((receipt) => receipt.status === "pending") ? LOOK_AT_CHECKS_EVERY_S : LOOK_EVERY_S;
  });

  setUpHandIn(byId("hand-in"), {}, refresh);
  onSubmit(byId("alias"), async (body) => {
    const team = await call("POST", "/contest/alias", { body });
    await refresh();
    showOutcome(byId("alias"), `Everyone now sees your team as ${team.alias}.`);
  });
  return refresh;
}

function showStages(stages, status, me) {
  const list = byId("stage-cards");
  const own = (stage) => status?.stages.find((each) => each.stage === stage.name);
  const maySeeResults = ({ published, played }) => published === "all" || (published === "own" && status) || (played && me?.staff);
  const isOpen = (stage) => secondsUntil((own(stage) ?? stage).deadline) >= 0 && !stage.played;
  const cards = stages.map((stage) => ({ stage, own: own(stage), isOpen: isOpen(stage), hasResults: Boolean(maySeeResults(stage)) }));
  byId("no-stages").hidden = stages.length > 0;
  if (hasChanged(list, cards)) list.replaceChildren(...cards.map(stageCard));
}

function stageCard({ stage, own, isOpen, hasResults }) {
  const deadline = own?.deadline ?? stage.deadline;
  const limits = `${stage.timeout_ms.toLocaleString()} ms a decision, and ${stage.reserve_ms.toLocaleString()} ms in reserve.`;
  const card = fromTemplate("stage-card", {
    name: stage.name,
    due: `Due ${fullTime(deadline)}`,
    limits: limits + (stage.hides_house_bots ? " No house bot's code or weights." : ""),
    against: stage.against.join(", "),
    estimate: stage.estimate_command ?? "",
  });
  card.querySelector(".standard").hidden = !stage.against.length;
  showTimeLeft(card.querySelector(".time-left"), deadline, stage.played);
  for (const link of card.querySelectorAll("a")) link.href = stagePath(stage.name);
  card.querySelector(".results").hidden = !hasResults;
  card.querySelector(".extended").hidden = !own?.extended;
  const plays = card.querySelector(".plays");
  plays.hidden = !own;
  if (own?.entry) {
    const entry = `Hand-in ${own.entry.number}, of ${shortTime(own.entry.arrived_at)}, ${stage.played ? "played" : "will play"} for you.`;
    plays.classList.add(own.note ? "warn" : "good");
    fillText(card, { plays: own.note ? `${entry} ${own.note}` : entry });
  } else {
    plays.classList.toggle("warn", isOpen);
    fillText(card, { plays: isOpen ? "Nothing will play for you until you hand in." : "You have no entry in this stage." });
  }
  return card;
}
