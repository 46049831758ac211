// Lists one team's games and faults in a stage.

import { call } from "../site/api.js";
import { stagePath } from "./common.js";
import { setUpFaults } from "../forms/faults.js";
import { attempt, fromTemplate, onClick, showOutcome } from "../forms/forms.js";
import { counted } from "../forms/listings.js";

const GAMES_AT_ONCE = 10;

/** Runs the lists in `part`, and gives a function that fills them. `forTeam` is `{team}` for staff, or else empty. */
export function setUpEntryGames(part, forTeam) {
  const games = part.querySelector(".entry-games");
  const [list, more, filter] = ["ul", "button", "select"].map((tag) => games.querySelector(tag));
  const showFaults = setUpFaults(part.querySelector(".entry-faults"));
  let stage, alias, nextQuery;

  const gamePath = (id) => `${stagePath(stage)}/games/${id}${forTeam.team ? `?${new URLSearchParams(forTeam)}` : ""}`;

  /** Adds the next games. After an appeal a page may be empty, and still have a next. */
  async function readMore() {
    for (const before = list.children.length; nextQuery && list.children.length === before; ) {
      const page = await call("GET", `${stagePath(stage)}/games${nextQuery}`);
      list.append(...page.items.map((game) => gameRow(game, alias, gamePath(game.id))));
      nextQuery = page.next && new URL(page.next).search;
    }
    more.hidden = !nextQuery;
    if (!list.children.length) showOutcome(games, "There are no such games.", "");
  }

  const showGames = () =>
    attempt(games, () => {
      list.replaceChildren();
      nextQuery = `?${new URLSearchParams({ ...forTeam, ...(filter.value && { result: filter.value }), limit: GAMES_AT_ONCE })}`;
      return readMore();
    });

  filter.addEventListener("change", showGames);
  onClick(more, games, readMore);
  return (stageName, teamAlias) => {
    [stage, alias] = [stageName, teamAlias];
    showGames();
    showFaults(`${stagePath(stage)}/faults`, gamePath, forTeam);
  };
}

function gameRow({ players, result, faults, unplayed }, alias, path) {
  const seat = players[0].bot === alias ? 0 : 1;
  const outcome = result ? outcomeFor(result, seat) : "void";
  const row = fromTemplate("game-row", {
    result: outcome,
    score: result ? `${result.scores[seat]}–${result.scores[1 - seat]}` : "",
    rival: players[1 - seat].bot,
    faults: faults[seat] ? counted(faults[seat], "fault") : "",
  });
  row.querySelector(".badge").dataset.kind = outcome;
  Object.assign(row.querySelector("a"), { href: `${path}#seat=${seat}`, hidden: !result || unplayed });
  return row;
}

function outcomeFor({ ranks, forfeits }, seat) {
  if (forfeits.includes(seat) || ranks[seat] > ranks[1 - seat]) return "loss";
  return ranks[seat] === ranks[1 - seat] ? "draw" : "win";
}
