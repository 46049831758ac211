// Runs the staff's page: its tabs, the hint of what to do next, the staff themselves, sign-up and the log.

import { allItems, call } from "../site/api.js";
import { exactTime, readContest, readMe, secondsUntil, stagePath, watcher, withLocalTimes } from "../contest/common.js";
import { attempt, fillText, onClick, onSubmit, showOutcome } from "../forms/forms.js";
import { counted, element, hasChanged, listing } from "../forms/listings.js";
import { onSignIn } from "../forms/sign-in.js";
import { setUpClassList } from "./class.js";
import { setUpStages } from "./stages.js";
import { readTeams, setUpTeams } from "./teams.js";

const LOOK_EVERY_S = 15;
const FOLLOW_EVERY_S = 2;

const byId = (id) => document.getElementById(id);
const tabs = [...document.querySelectorAll("[data-tab]")];

/**
 * What the last look found: `me`, `contest`, `people`, the `teams` with their standing in one stage, and by their
 * stages' names the `tables` that are being played. With many teams and stages, reading more would take seconds.
 */
let state;

const refresh = watcher(byId("staff-page"), async () => {
  const me = await readMe();
  byId("signed-out").hidden = Boolean(me?.staff);
  if (!me?.staff) {
    byId("workspace").hidden = true;
    return null;
  }
  const contest = await readContest({ staff: true });
  const readTable = async ({ name }) => [name, await call("GET", `${stagePath(name)}/table`)];
  const [teams, people, tables] = await Promise.all([
    readTeams(contest.stages),
    allItems("/contest/people"),
    Promise.all(contest.stages.filter((stage) => stage.playing).map(readTable)),
  ]);
  state = { me, contest, teams, people, tables: new Map(tables) };
  show();
  const isBusy = tables.length || teams.some((team) => team.last_hand_in?.status === "pending");
  return isBusy ? FOLLOW_EVERY_S : LOOK_EVERY_S;
});
const parts = [setUpClassList(refresh), setUpStages(refresh), setUpTeams(refresh), showSignUp];

function show() {
  const { me, contest, teams, people } = state;
  const [tab, hint] = nextStep(state);
  byId("summary").textContent = `${counted(people.length, "person", "people")} in ${counted(contest.teams, "team")}. You are signed in as ${me.name}.`;
  if (hasChanged(byId("next-step"), hint)) byId("next-step").replaceChildren(element("b", {}, "Next: "), element("a", { href: `#${tab}` }, hint));
  byId("no-sandbox").hidden = !teams.length || contest.hand_in === "upload";
  for (const part of document.querySelectorAll("[data-admin]")) part.hidden = !me.admin;
  for (const showPart of parts) showPart(state);
  if (!byId("workspace").hidden) return;
  byId("workspace").hidden = false;
  if (!tabs.some((part) => `#${part.dataset.tab}` === location.hash)) history.replaceState(null, "", `#${tab}`);
  showTab();
}

/** Gives the tab in which there is most likely something to do, and what that is. */
function nextStep({ me, contest: { stages }, teams }) {
  if (!teams.length) return ["class", me.admin ? "Import the class list." : "The admin imports the class list."];
  if (!stages.length) return ["stages", "Add a stage, with its deadline."];
  const playing = stages.find((stage) => stage.playing);
  if (playing) return ["stages", `${playing.name} is being played. It goes on if you close this page.`];
  const due = stages.find((stage) => !stage.played && secondsUntil(stage.last_deadline) < 0);
  if (due) return ["stages", `The deadline of ${due.name} has passed. Play it.`];
  const unpublished = stages.findLast((stage) => stage.played && stage.published === "staff");
  if (unpublished) return ["stages", `Look at the results of ${unpublished.name}, and publish them.`];
  const open = stages.find((stage) => !stage.played);
  if (!open) return ["stages", `Download the grades of ${stages.at(-1).name}.`];
  const wait = `Wait for ${secondsUntil(open.deadline) < 0 ? "the extensions" : "the deadline"} of ${open.name}.`;
  if (teams[0].stages[0]?.stage !== open.name) return ["teams", wait];
  return ["teams", `${wait} Teams with an entry: ${teams.filter((team) => team.stages[0].entry).length} of ${teams.length}.`];
}

/** Shows the tab that the address names. The others stay in the page, with what is typed in them. */
function showTab() {
  const shown = tabs.find((part) => `#${part.dataset.tab}` === location.hash);
  if (!shown || byId("workspace").hidden) return;
  for (const part of tabs) part.hidden = part !== shown;
  for (const link of document.querySelectorAll(".tabs a")) link.ariaCurrent = link.hash === location.hash ? "true" : null;
  if (shown.dataset.tab === "staff") attempt(byId("staff-list"), showStaff);
  if (shown.dataset.tab === "log") attempt(byId("staff-log"), showLog);
}

async function showStaff() {
  const rows = (await allItems("/contest/staff")).map(({ name }) => [name, state.me.admin ? removeButton(name) : ""]);
  const shown = rows.length ? listing("Staff", ["Name", ""], rows) : element("p", { className: "faint" }, "No one but the admin.");
  byId("staff-list").querySelector(".entries").replaceChildren(shown);
}

function removeButton(name) {
  const button = element("button", { className: "button danger", type: "button", ariaLabel: `Remove ${name}` }, "Remove");
  onClick(button, byId("staff-list"), async () => {
    if (!confirm(`Take ${name} off the staff? Their key stops working at once.`)) return;
    await call("DELETE", `/contest/staff/${encodeURIComponent(name)}`);
    await showStaff();
  });
  return button;
}

function showSignUp({ contest }) {
  const open = "Anyone who can reach the arena may make an account and practise. Only the class can hand in.";
  const closed = "It is closed: only the class and the staff have keys.";
  fillText(byId("sign-up"), contest.sign_up_open ? { state: open, change: "Close sign-up" } : { state: closed, change: "Open sign-up" });
}

async function showLog() {
  const entries = (await allItems("/contest/log")).reverse();
  const aliasOf = (name) => state.teams.find((team) => team.team === name)?.alias ?? name;
  const whoIs = (person) => (person ? `${person.name} (${person.id})`.trim() : "");
  const rows = entries.map(({ at, by, action, team, person, reason }) => [exactTime(at), by, withLocalTimes(action), aliasOf(team), whoIs(person), reason]);
  byId("staff-log").querySelector(".entries").replaceChildren(listing("Log", ["When", "Who", "What", "Team", "Person", "Why"], rows));
}

onSubmit(byId("add-staff"), async (body) => {
  const { name, key } = await call("POST", "/contest/staff", { body });
  byId("add-staff").reset();
  showOutcome(byId("add-staff"), `Send ${name} this key, which is shown only once:\n\`${key}\``);
  attempt(byId("staff-list"), showStaff);
});

onClick(byId("sign-up").querySelector("button"), byId("sign-up"), async () => {
  await call("POST", "/contest/sign-up", { body: { open: !state.contest.sign_up_open } });
  await refresh();
});

addEventListener("hashchange", showTab);
onSignIn(byId("sign-in"), refresh, (me) => (me.staff ? "" : "That key is not one of the staff's."));
refresh();
