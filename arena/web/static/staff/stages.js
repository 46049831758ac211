// Runs the staff's tab for stages: a card for each, with panes to change, play and publish it.

import { Refusal, allItems, call } from "../site/api.js";
import { copyWarnings, duration, fromLocalInput, fullTime, progressOf, secondsUntil, shortTime, showTimeLeft, stagePath, toLocalInput, withLocalTimes } from "../contest/common.js";
import { fillText, fromTemplate, onClick, onSubmit, readForm, showOutcome, writeForm } from "../forms/forms.js";
import { arrange, counted, listing, notice } from "../forms/listings.js";
import { setUpPanes, showOnlyPane } from "../forms/panes.js";
import { onPreview } from "../forms/previews.js";
import { setUpGrades, setUpKnockout, setUpSimilar } from "./results.js";

const SHOWN_TO = { staff: "staff alone", own: "each team, which sees only its own", all: "everyone" };

const list = document.getElementById("stage-list");
let state, refresh;

/** Gives a function that shows the page's state in this tab. */
export function setUpStages(refreshPage) {
  refresh = refreshPage;
  setUpNewStage(document.getElementById("new-stage"));
  return (fresh) => {
    state = fresh;
    const cardOf = ({ name }) => [...list.children].find((card) => card.ariaLabel === name) ?? newCard(name);
    arrange(list, state.contest.stages.map((stage) => fillCard(cardOf(stage), stage)));
  };
}

const stageNamed = (name) => state.contest.stages.find((stage) => stage.name.toLowerCase() === name.toLowerCase());

const ticked = (form, group) => [...form.querySelectorAll(`.${group} :checked`)].map((box) => box.value);

/** Gives a function that writes a team as staff know it: by its alias and its members in a stage, or else today's. */
async function teamDescriber(stage) {
  const teams = [...(await allItems("/contest/teams", { stage, members: "stage" })), ...state.teams];
  return (name) => {
    const team = teams.find((each) => each.team === name);
    return team ? `${team.alias} (${team.members.map((member) => member.name || member.id).join("; ")})` : name;
  };
}

function setUpNewStage(form) {
  onSubmit(form, async (values) => {
    const name = values.name.trim();
    if (stageNamed(name)) throw new Refusal({ errors: { name: ["There is a stage of this name. To change it, use its “Change” button."] } });
    const saved = await save({ ...values, name, against: ticked(form, "against") });
    form.reset();
    showOutcome(form, saved);
  });
}

/** Saves a stage, and gives a sentence about it. */
async function save({ deadline = undefined, ...values }) {
  const stage = await call("POST", "/contest/stages", { body: { ...values, deadline: deadline && fromLocalInput(deadline) } });
  await refresh();
  const past = secondsUntil(stage.deadline) < 0 ? ", which has passed" : "";
  const cost = stage.games ? ` At worst, if every bot uses all its time, its ${counted(stage.games, "game")} take ${duration(stage.worst_s)}.` : "";
  return `${stage.name} is due ${fullTime(stage.deadline)}${past}.${cost}`;
}

function newCard(name) {
  const card = fromTemplate("staff-stage", { name });
  card.ariaLabel = name;
  card.querySelector(".table-link").href = stagePath(name);
  setUpPanes(card, (pane, form) => SET_UP_PANE[pane](form, { name, card, teamDescriber }));
  onClick(card.querySelector(".playing button"), card, async () => {
    if (!confirm(`Stop the games of ${name}? It is then as it was before they began.`)) return;
    await call("POST", `${stagePath(name)}/cancel`);
    await refresh();
  });
  return card;
}

function fillCard(card, stage) {
  const table = state.tables.get(stage.name);
  const standings = state.teams.map((team) => team.stages[0]).filter((standing) => standing?.stage === stage.name);
  const entries = standings.filter((standing) => standing.entry).length;
  const [kind, words] = conditionOf(stage);
  fillText(card, {
    state: words,
    due: `Due ${fullTime(stage.deadline)}${stage.against.length ? `, against ${stage.against.join(", ")}` : ""}`,
    entries: standings.length ? ` · entries from ${entries} of ${counted(standings.length, "team")}` : "",
    progress: table ? [progressOf(table), ...table.waiting].join(" ") : "",
  });
  card.querySelector(".state-of").dataset.kind = kind;
  showTimeLeft(card.querySelector(".time-left"), stage.deadline, stage.played);
  card.querySelector(".playing").hidden = !stage.playing;
  if (table) Object.assign(card.querySelector("progress"), { max: table.games_total, value: table.games_played });
  card.querySelector('button[data-pane="play"]').textContent = stage.played ? "Play again" : "Play";
  for (const button of card.querySelectorAll(".table-link, .table-link ~ button")) button.hidden = !stage.played || stage.playing;
  card.querySelector(".remove-stage").hidden = stage.played;
  return card;
}

function conditionOf({ deadline, last_deadline: lastDeadline, played, playing, published }) {
  if (playing) return ["running", "playing"];
  if (!played && secondsUntil(deadline) >= 0) return ["running", "open"];
  if (!played) return secondsUntil(lastDeadline) < 0 ? ["waiting", "ready to play"] : ["running", `extended to ${shortTime(lastDeadline)}`];
  return { staff: ["waiting", "played, not published"], own: ["finished", "published to each team"], all: ["finished", "published"] }[published];
}

function setUpChange(form, { name }) {
  const read = () => ({ ...readForm(form), against: ticked(form, "against") });
  let unedited = read();
  const edits = () => Object.fromEntries(Object.entries(read()).filter(([field, value]) => String(value) !== String(unedited[field])));

  function write({ against = undefined, ...values }) {
    writeForm(form, values);
    if (against) for (const box of form.querySelectorAll(".against input")) box.checked = against.includes(box.value);
  }

  form.addEventListener("open", () => {
    const [stage, kept] = [stageNamed(name), edits()];
    write({ ...stage, deadline: toLocalInput(stage.deadline) });
    unedited = read();
    write(kept);
  });
  // Only the edited fields are sent, so that what other staff have changed is not undone.
  onSubmit(form, async () => {
    const sent = read();
    showOutcome(form, await save({ ...edits(), name }));
    unedited = sent;
  });
  onClick(form.querySelector(".remove-stage"), form, async () => {
    if (!confirm(`Remove ${name}, with its extensions? Every hand-in stays.`)) return;
    await call("DELETE", stagePath(name));
    await refresh();
  });
}

function setUpPlay(form, { name, card }) {
  const send = (body) => call("POST", `${stagePath(name)}/play`, { body });

  onPreview(form, async ({ games }) => {
    const settings = { games, marks: ticked(form, "marks") };
    const [plan, describeTeam] = await Promise.all([send({ ...settings, dry_run: true }), teamDescriber(name)]);
    const [again, force] = [stageNamed(name).played, plan.obstacles.length > 0];
    const hasEnough = plan.entries.length >= (stageNamed(name).against.length ? 1 : 2);
    const warnings = [...plan.obstacles.map(withLocalTimes), ...(again ? ["This replaces its table, and hides the results until you publish them again."] : [])];
    form.querySelector(".preview > button").textContent = warnings.length ? "Play all the same" : `Play ${counted(plan.games, "game")}`;

    async function act() {
      await send({ ...settings, again, force });
      await refresh();
      showOnlyPane(card, null);
    }

    return {
      findings: [...findingsOf(plan, hasEnough, describeTeam), ...warnings.map((warning) => notice("warn", warning))],
      question: warnings.length ? `${warnings.join(" ")} Play ${name} now?` : "",
      act: hasEnough ? act : null,
    };
  });
}

function findingsOf({ entries, left_out: leftOut, games, games_each: each, estimate_s: likelyS, worst_s: worstS }, hasEnough, describeTeam) {
  const summary =
    `${counted(entries.length, "team")} would play ${counted(each, "game")} each, ${games.toLocaleString()} in all. ` +
    `That takes about ${duration(likelyS)}, and at worst ${duration(worstS)}.`;
  const notable = [
    ...leftOut.map(({ team, reason }) => [describeTeam(team), "Left out", reason]),
    ...entries.toSorted((one, other) => Number(!one.note) - Number(!other.note))
      .map(({ team, number, arrived_at, note }) => [describeTeam(team), `Hand-in ${number}, of ${shortTime(arrived_at)}`, note]),
  ];
  return [
    hasEnough ? notice("info", `${summary} Teams left out: ${leftOut.length}.`) : notice("warn", "Too few teams have an entry."),
    ...copyWarnings(entries, ({ team }) => describeTeam(team)),
    listing("Entries", ["Team", "What plays", "Note"], notable),
  ];
}

function setUpPublish(form, { name }) {
  form.addEventListener("open", () => {
    const { published } = stageNamed(name);
    if (published !== "staff") form.elements.to.value = published;
    showOutcome(form, `The results are now shown to ${SHOWN_TO[published]}.`, "");
  });
  onSubmit(form, async (body) => {
    const stage = await call("POST", `${stagePath(name)}/publish`, { body });
    await refresh();
    showOutcome(form, `Done. The results are shown to ${SHOWN_TO[stage.published]}.`);
  });
}

const SET_UP_PANE = {
  change: setUpChange,
  play: setUpPlay,
  publish: setUpPublish,
  grades: setUpGrades,
  similar: setUpSimilar,
  knockout: setUpKnockout,
};
