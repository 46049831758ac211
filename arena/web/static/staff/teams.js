// Runs the staff's tab for teams: a row for each, which opens on all that staff can do for it.

import { allItems, call } from "../site/api.js";
import { fromLocalInput, fullTime, shortTime, stagePath, toLocalInput } from "../contest/common.js";
import { setUpEntryGames } from "../contest/entry-games.js";
import { attempt, fillText, fromTemplate, onClick, onSubmit, showOutcome } from "../forms/forms.js";
import { setUpHandIn, showCheck, showHandIns, showWayToHandIn } from "../contest/hand-ins.js";
import { arrange, element, hasChanged, setOptions } from "../forms/listings.js";
import { openPane, setUpPanes } from "../forms/panes.js";

const EXCLUDE = "exclude";

const table = document.getElementById("team-list");
const [search, shownStage, which] = document.querySelectorAll("#team-filters :is(input, select)");
/** Each team's rows, by its account's name. They are made once, so what is typed in them stays. */
const rowsOf = new Map();
let state, refresh;

/** Gives a function that shows the page's state in this tab. */
export function setUpTeams(refreshPage) {
  refresh = refreshPage;
  document.getElementById("team-filters").addEventListener("input", ({ target }) => (target === shownStage ? refresh() : showTeams()));
  return (fresh) => {
    state = fresh;
    showTeams();
  };
}

/** Gives the teams, each with its standing in the stage that this tab shows. A played stage has those who were in it then. */
export async function readTeams(stages) {
  setOptions(shownStage, stages.map(({ name }) => [name, name]), (stages.find((stage) => !stage.played) ?? stages.at(-1))?.name);
  shownStage.parentElement.hidden = !stages.length;
  const stage = stages.find(({ name }) => name === shownStage.value);
  const [today, then] = await Promise.all([
    allItems("/contest/teams", stage && { stage: stage.name }),
    stage?.played ? allItems("/contest/teams", { stage: stage.name, members: "stage" }) : [],
  ]);
  return [...new Map([...today, ...then].map((team) => [team.team, team])).values()];
}

const teamNamed = (name) => state.teams.find((team) => team.team === name);
const stageOptions = (keep = (_stage) => true) => state.contest.stages.filter(keep).map(({ name }) => [name, name]);
const isPlayed = (name) => state.contest.stages.some((stage) => stage.name === name && stage.played);
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function showTeams() {
  const firstName = (team) => team.members[0]?.name || team.members[0]?.id || "";
  const rows = state.teams.toSorted((one, other) => firstName(one).localeCompare(firstName(other))).map(showTeam);
  arrange(table, rows, table.tBodies);
  const textContent = rows.length ? "No team fits." : "There are no teams until the class list is imported.";
  Object.assign(document.getElementById("no-teams"), { textContent, hidden: rows.some((row) => !row.hidden) });
}

function showTeam(team) {
  if (!rowsOf.has(team.team)) rowsOf.set(team.team, newRows(team.team));
  const rows = rowsOf.get(team.team);
  const [row, tools] = rows.rows;
  const [standing, last] = [team.stages[0], team.last_hand_in];
  if (hasChanged(row, [team, standing])) {
    fillText(row, {
      alias: team.alias,
      team: team.alias === team.team ? "" : team.team,
      entry: standing?.entry ? `Hand-in ${standing.entry.number}` : standing ? "No entry" : "",
      extension: standing?.extended ? `Extended to ${shortTime(standing.deadline)}` : "",
      last: last ? `Hand-in ${last.number}` : "None",
      when: last ? shortTime(last.arrived_at) : "",
    });
    rows.ariaLabel = team.alias;
    row.querySelector(".entry").classList.toggle("has-faults", !standing?.entry);
    row.querySelector(".members").replaceChildren(...team.members.map(({ name, id }) => element("div", {}, element("bdi", {}, name), " ", element("small", {}, id))));
    showCheck(row.querySelector(".badge"), last?.status ?? "");
  }
  const text = folded([team.alias, team.team, ...team.members.flatMap(Object.values)].join(" "));
  const isFound = folded(search.value).split(/\s+/).every((word) => text.includes(word));
  const fits = { all: true, none: !standing?.entry, failed: ["failed", "error"].includes(last?.status), extended: standing?.extended };
  // A team that is being worked on stays, though what was done has taken it out of the choice.
  rows.hidden = !isFound || (!fits[which.value] && tools.hidden);
  for (const button of tools.querySelectorAll("button:is([data-pane=games], [data-pane=appeal])")) button.hidden = !state.contest.stages.some((stage) => stage.played);
  return rows;
}

function newRows(name) {
  const rows = fromTemplate("team-row");
  const [button, tools] = [rows.querySelector("button"), rows.rows[1]];
  button.addEventListener("click", ({ detail: clicks }) => {
    if (clicks > 1) return;
    if (!tools.cells[0].children.length) {
      const card = tools.cells[0].appendChild(fromTemplate("team-tools"));
      setUpPanes(card, (pane, part) => SET_UP_PANE[pane](part, name));
      openPane(card, "receipts");
    }
    tools.hidden = !tools.hidden;
    Object.assign(button, { ariaExpanded: String(!tools.hidden), textContent: tools.hidden ? "Open" : "Close" });
    showTeam(teamNamed(name));
  });
  return rows;
}

function setUpReceipts(pane, team) {
  pane.addEventListener("open", () => attempt(pane, () => showHandIns(pane, { team })));
}

function setUpExtend(form, team) {
  const { stage, until, reason } = form.elements;
  const takeAway = form.querySelector(".danger");

  let standings = [];

  async function readDeadlines() {
    standings = (await call("GET", `/contest/status?${new URLSearchParams({ team })}`)).stages;
    showDeadline();
  }

  function showDeadline() {
    const standing = standings.find((each) => each.stage === stage.value);
    until.defaultValue = standing ? toLocalInput(standing.deadline) : "";
    takeAway.hidden = !standing?.extended;
  }

  async function extend(moment) {
    await call("POST", `${stagePath(stage.value)}/extensions`, { body: { team, until: moment, reason: reason.value } });
    await Promise.all([refresh(), readDeadlines()]);
    reason.value = "";
    const told = `Their deadline for ${stage.value} is now ${fullTime(moment)}.`;
    if (isPlayed(stage.value)) showOutcome(form, `${told} But it has been played, so only an appeal changes their entry.`, "warn");
    else showOutcome(form, told);
  }

  form.addEventListener("open", () => {
    setOptions(stage, stageOptions(), shownStage.value);
    readDeadlines().catch((refusal) => showOutcome(form, refusal.message, "bad"));
  });
  stage.addEventListener("change", showDeadline);
  onSubmit(form, (values) => extend(fromLocalInput(values.until)));
  onClick(takeAway, form, () => reason.reportValidity() && extend(state.contest.stages.find(({ name }) => name === stage.value).deadline));
}

function setUpHandInForTeam(form, team) {
  const purpose = form.elements.appeal_in;
  form.addEventListener("open", () => {
    showWayToHandIn(form, state.contest.hand_in);
    const appeals = stageOptions((stage) => stage.played).map(([name]) => [name, `An appeal in ${name}, and no other stage`]);
    setOptions(purpose, [...appeals, ["", "The stages to come, as their own would"]]);
    // With a played stage it could be either, and the wrong one would replace their next entry. So they must choose.
    purpose.required = appeals.length > 0;
    purpose.selectedIndex = purpose.required ? -1 : 0;
  });
  setUpHandIn(form, { team }, refresh);
}

function offerPlayedStages(select) {
  const played = stageOptions((stage) => stage.played);
  setOptions(select, played, isPlayed(shownStage.value) ? shownStage.value : played.at(-1)[0]);
}

function setUpGames(pane, team) {
  const stage = pane.querySelector("[name=stage]");
  const showGames = setUpEntryGames(pane, { team });
  const show = () => showGames(stage.value, teamNamed(team).alias);
  pane.addEventListener("open", () => {
    offerPlayedStages(stage);
    show();
  });
  stage.addEventListener("change", show);
}

function setUpAppeal(form, team) {
  const { stage, hand_in: choice, reason } = form.elements;

  let good = [];

  function offerHandIns() {
    const describe = ({ number, arrived_at, counts_for }) =>
      `Play hand-in ${number}, of ${shortTime(arrived_at)}${counts_for.includes(stage.value) ? " (the one that played)" : ""}`;
    setOptions(choice, [["", "Choose…"], ...good.map((receipt) => [receipt.id, describe(receipt)]), [EXCLUDE, "Exclude the team"]]);
  }

  async function readHandIns() {
    good = (await allItems("/contest/hand-ins", { team })).filter((receipt) => receipt.status === "passed");
    offerHandIns();
  }

  form.addEventListener("open", () => {
    offerPlayedStages(stage);
    attempt(form, readHandIns);
  });
  stage.addEventListener("change", offerHandIns);
  onSubmit(form, async (values) => {
    const { against } = state.contest.stages.find(({ name }) => name === values.stage);
    const others = against.length ? "No other team's share moves." : "Other teams' shares may move too.";
    if (!confirm(`${choice.selectedOptions[0].text}, and correct the table of ${values.stage}? ${others}`)) return;
    const action = values.hand_in === EXCLUDE ? { action: "exclude" } : { action: "replace", hand_in: values.hand_in };
    const corrected = await call("POST", `${stagePath(values.stage)}/appeals`, { body: { team, reason: values.reason, ...action } });
    choice.value = reason.value = "";
    await Promise.all([refresh(), readHandIns()]);
    const when = corrected.finished ? "now" : "once the team's games have been played";
    showOutcome(form, `Table ${corrected.number} of ${values.stage} counts ${when}. Download its grades again.`);
  });
}

function setUpKey(form, team) {
  const { id, reason } = form.elements;
  form.addEventListener("open", () => {
    const members = teamNamed(team).members.map((member) => [member.id, `${member.name} (${member.id})`]);
    setOptions(id, members.length > 1 ? [["", "Choose…"], ...members] : members);
  });
  onSubmit(form, async (body) => {
    if (!confirm(`Replace the key of ${id.selectedOptions[0].text}? The old one stops working at once.`)) return;
    const person = await call("POST", "/contest/people/key", { body });
    reason.value = "";
    showOutcome(form, `The old key no longer works. Send ${person.name || person.id} this one, which is shown only once:\n\`${person.key}\``);
  });
}

function setUpAssign(form, team) {
  form.addEventListener("open", () => setOptions(form.elements.stage, stageOptions(), shownStage.value));
  onSubmit(form, async ({ stage, id, reason }) => {
    const person = await call("POST", `${stagePath(stage)}/members`, { body: { id: id.trim(), team, reason } });
    form.elements.id.value = form.elements.reason.value = "";
    await refresh();
    showOutcome(form, `${person.name || person.id} gets this team's grade in ${stage}.${isPlayed(stage) ? " Download its grades again." : ""}`);
  });
}

function setUpAlias(form, team) {
  onSubmit(form, async (body) => {
    const { alias } = await call("POST", "/contest/alias", { body: { ...body, team } });
    form.reset();
    await refresh();
    showOutcome(form, `Everyone now sees the team as ${alias}.`);
  });
}

const SET_UP_PANE = {
  receipts: setUpReceipts,
  extend: setUpExtend,
  "hand-in": setUpHandInForTeam,
  games: setUpGames,
  appeal: setUpAppeal,
  assign: setUpAssign,
  key: setUpKey,
  alias: setUpAlias,
};
