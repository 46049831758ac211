// Draws a knockout's bracket and a match's result. Staff's browsers hold every result, so each function here takes
// care to draw only those that have been shown.

const LAST_ROUNDS = ["Final", "Semi-final", "Quarter-final"];
const HOW = { games: "", extra_games: " after extra games", seed: " as the higher seed" };

export function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

export function roundName({ rounds }, round) {
  return LAST_ROUNDS[rounds - round] ?? `Round of ${2 ** (rounds - round + 1)}`;
}

/** Gives a team's name, after its seed if the stage's table is public. Whatever staff see, the hall sees. */
export function nameOf(knockout, team) {
  const seed = knockout.seeds_public ? [element("small", "seed", team.seed)] : [];
  return [...seed, element("bdi", "alias", team.alias)];
}

const winsOf = ({ games }, side) => games.filter((winner) => winner === side).length;

/** Gives a column for each round, and one for the champion. The winner of match `fresh` moves up as one watches. */
export function bracketColumns(knockout, fresh) {
  const { rounds, matches, shown } = knockout;
  const find = (round, place) => matches.find((match) => match.round === round && match.place === place);

  /** Makes the box for the team that enters `round` in `row`, counted from 0. */
  function slot(round, row) {
    const box = element("div", "slot");
    const [earlier, match, side] = [find(round - 1, row + 1), find(round, (row >> 1) + 1), row % 2];
    const cell = element("div", "cell", box);
    if (!match && round === 1) return element("div", "cell"); // A team with a bye starts in the next column.
    cell.classList.toggle("fed", Boolean(earlier));
    if (match) cell.classList.add(side ? "lower" : "upper");
    if (earlier && earlier.number > shown) return cell;

    box.append(...nameOf(knockout, earlier ? earlier.teams[earlier.result.winner] : match.teams[side]));
    box.classList.add("filled");
    box.classList.toggle("fresh", Boolean(earlier) && earlier.number === fresh);
    box.classList.toggle("up-next", match?.number === shown + 1);
    if (match && match.number <= shown) {
      cell.classList.add(match.result.winner === side ? "won" : "lost");
      box.append(element("b", "wins", winsOf(match.result, side)));
    }
    return cell;
  }

  return Array.from({ length: rounds + 1 }, (_, column) => {
    const heading = column < rounds ? roundName(knockout, column + 1).replace("-final", "-finals") : "Champion";
    const cells = Array.from({ length: 2 ** (rounds - column) }, (_, row) => slot(column + 1, row));
    return element("div", "column", element("h2", "", heading), element("div", "cells", ...cells));
  });
}

/** Gives a match's result as a sentence, and a dot for each game. */
export function resultParts({ teams, result }) {
  const { winner, games } = result;
  const sentence = element(
    "p",
    "",
    element("bdi", "winner", teams[winner].alias),
    " beats ",
    element("bdi", "loser", teams[1 - winner].alias),
    " ",
    element("b", "", `${winsOf(result, winner)}–${winsOf(result, 1 - winner)}`),
    HOW[result.settled_by] ?? "",
  );
  const dots = games.map((side) => element("i", side === null ? "" : side === winner ? "winner" : "loser"));
  return [sentence, element("p", "dots", ...dots)];
}

/** Shrinks each name until it fits its box, but not so far that the back row can't read it: then it wraps. */
export function fitNames(root) {
  for (const alias of root.querySelectorAll(".alias")) {
    alias.style.fontSize = "";
    alias.classList.remove("wrapped");
    const fit = alias.clientWidth / alias.scrollWidth;
    if (fit < 1) alias.style.fontSize = `${Math.max(0.6, fit - 0.02)}em`;
    if (fit < 0.62 && alias.closest(".slot")) alias.classList.add("wrapped");
  }
}
