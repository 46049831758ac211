// Shows a bot's owner the review of a version: its costliest habits, how it plays, and what has changed.

import { offerFirstGames } from "../forms/first-games.js";
import { counted, element, notice } from "../forms/listings.js";
import { botPath, call, pause } from "../site/api.js";

const ASK_EVERY_MS = 1000;
const LOOK_FOR_GAMES_MS = 10_000;
const MEASURES_SHOWN = 8;
const CHANGES_SHOWN = 4;
const FEW_GAMES = 20;

/** It is looked up each time, since a live page may put a copy in its place. */
const section = () => document.getElementById("habits");
const show = (...parts) => section().querySelector(".review").replaceChildren(...parts);
const { bot, version, isCurrent } = section().dataset;

async function ask() {
  const send = () => call("POST", `${botPath(bot)}/review`, { body: { version: Number(version) } });
  let review = await send();
  if (review.status === "pending") show(element("p", { className: "panel" }, "champion is going through its last games. That takes some seconds…"));
  while (review.status === "pending") {
    await pause(ASK_EVERY_MS);
    review = await send();
  }
  return review;
}

async function showReview() {
  let review = await ask();
  if (!review.games) {
    const panel = element("div", { className: "panel no-games" }, element("p", {}, "This version has no game to review yet."));
    if (isCurrent === undefined) return show(panel);
    await offerFirstGames(panel, bot);
    while (!review.games) {
      if (!section().querySelector(".no-games")) show(panel);
      await pause(LOOK_FOR_GAMES_MS);
      if (!document.hidden) review = await ask();
    }
  }
  show(...changes(review), element("div", { className: "columns" }, habits(review), style(review)));
}

function changes({ version_before: before, mended, gained }) {
  if (!before) return [];
  const told = (tone, verb, habits) => {
    const more = habits.length > CHANGES_SHOWN + 1 ? [`And ${habits.length - CHANGES_SHOWN} smaller ones`] : habits.slice(CHANGES_SHOWN);
    const items = [...habits.slice(0, CHANGES_SHOWN), ...more].map((habit) => element("li", {}, habit));
    const title = element("b", {}, `${verb} since version ${before}`);
    return habits.length ? [element("div", { className: `notice ${tone}` }, title, element("ul", {}, ...items))] : [];
  };
  const said = [...told("good", "Mended", mended), ...told("warn", "Gained", gained)];
  if (!said.length) return [element("p", { className: "caption" }, `No habit has changed beyond noise since version ${before}.`)];
  return [element("div", { className: "columns changes" }, ...said)];
}

function habits({ games, points_lost, items, worst }) {
  const item = ({ description, points_lost, count }, place) => {
    const moments = worst.filter((moment) => moment.item === place);
    return element(
      "li",
      {},
      element("b", {}, description),
      element("span", { className: "cost" }, `−${points_lost.toFixed(1)} a game`),
      element("small", {}, `${(count / games).toFixed(1)} times a game. Watch the worst: `, ...moments.map(momentLink)),
    );
  };
  const few = games < FEW_GAMES ? " So few games show single mistakes more than habits." : "";
  const summary = `In its last ${counted(games, "game")}, its mistakes lost ${points_lost.toFixed(1)} points a game, as champion judges them.${few}`;
  const list = items.length ? element("ol", { className: "panel habits", ariaLabel: "Its costliest habits" }, ...items.map(item)) : element("p", { className: "panel" }, "No habit costs enough to be worth mending.");
  return element("div", {}, list, element("p", { className: "caption" }, summary));
}

function momentLink({ game, decision, turn, points_lost, reason }) {
  const href = `/games/${game}?analysis#decision=${decision}`;
  return element("a", { href, title: `Better: ${reason}` }, `turn ${turn} (−${points_lost.toFixed(1)})`);
}

function style({ style: rows, table_size: size, version_before: before }) {
  const hasBefore = rows.some((row) => row.before !== null);
  const cells = (tag, first, ...figures) =>
    element("tr", {}, element("th", { scope: tag === "th" ? "col" : "row" }, first), ...figures.map((text) => element(tag, { className: "figure" }, text)));
  const heading = () => cells("th", "In a game", `v${version}`, ...(hasBefore ? [`v${before}`] : []), "champion");
  const line = (row) => cells("td", row.measure, ...[row.own, ...(hasBefore ? [row.before] : []), row.champion].map((mean) => mean.toFixed(1)));
  const table = (ariaLabel, some) => element("table", { ariaLabel }, element("thead", {}, heading()), element("tbody", {}, ...some.map(line)));
  const rest = element("details", {}, element("summary", {}, "All the other figures"), table("More of how it plays", rows.slice(MEASURES_SHOWN)));
  const caption = `Where it is least like champion, at tables of ${size}. champion's figures are from games against itself.`;
  return element("div", {}, element("div", { className: "panel flush style" }, table("How it plays", rows.slice(0, MEASURES_SHOWN)), rest), element("p", { className: "caption" }, caption));
}

// site.js, which has run by now, shows the section to the bot's owner and the admin.
if (!section().hidden) await showReview().catch((refusal) => show(notice("bad", refusal.message)));
