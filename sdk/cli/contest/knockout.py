"""`panda contest knockout`"""

from typing import Any
from urllib.parse import quote

import click

from sdk.api_replies.contest.knockout import Knockout, KnockoutMatch
from sdk.cli import options, remote
from sdk.cli.contest.following import following
from sdk.cli.terminal import plain_text, print_columns, print_json, progress
from sdk.client import ArenaError
from sdk.client.stages import StageClient

_SETTLED_BY = {"extra_games": "after extra games", "seed": "as the higher seed"}


@click.command()
@click.argument("stage")
@click.option("--top", type=options.Whole(2, 32), help="How many of the table's teams play.  [at first: 8]")
@click.option("--games", type=options.Whole(2, 100), help="The games in a match.  [at first: 10]")
@click.option("--again", is_flag=True, help="Replace the knockout that the stage has.")
@click.option("--results", is_flag=True, help="Print who won, as --json always does.")
@remote.arena
@options.as_json
def knockout(stage: str, results: bool, arena: str, as_json: bool, **settings: Any) -> None:
    """Play a bracket among a stage's best teams, in secret, for a show on a projector (staff)."""
    with remote.connected(arena) as client:
        stages = StageClient(client)
        try:
            drawn = stages.draw_knockout(stage, **remote.given(settings))
        except ArenaError as error:
            if "again" not in error.errors:
                raise
            raise click.ClickException(plain_text(f"{error} To replace it, add --again.")) from None
        played = _follow(stages, drawn)
    if as_json:
        print_json(played)
        return
    if results:
        headings = ("match", "round", "winner", "score", "loser", "")
        print_columns(headings, map(_cells, played.matches), left=("winner", "loser", ""))
        click.echo()
    for line in _next_steps(played, client.url):
        click.echo(plain_text(line))


def _follow(stages: StageClient, drawn: Knockout) -> Knockout:
    assert drawn.progress  # Only staff may draw, and they see it.
    with following("knockout", drawn.stage), progress("Games", drawn.progress.games_total) as report:
        return stages.wait_for_knockout(
            drawn.stage, lambda now: report(now.games_played, " ".join(now.waiting[:1]))
        )


def _cells(match: KnockoutMatch) -> tuple[object, ...]:
    assert match.result
    games, won = match.result.games, match.result.winner
    names = [f"{team.alias} ({team.seed})" for team in match.teams if team]
    score, how = f"{games.count(won)}-{games.count(1 - won)}", _SETTLED_BY.get(match.result.settled_by, "")
    return match.number, match.round, names[won], score, names[1 - won], how


def _next_steps(played: Knockout, url: str) -> list[str]:
    shown = f"Matches shown so far: {played.shown} of {len(played.matches)}."
    lines = [
        f"The knockout of {played.stage} has been played, by {played.teams} teams. "
        + ("Only staff can see it." if played.shown is None else shown),
        f"To show it, sign in with a staff key at {url}/account, open this page, and press Space:",
        f"  {url}/contest/stages/{quote(played.stage)}/knockout",
    ]
    if played.progress and played.progress.outdated:
        lines.append("The stage's table has changed since the draw. To draw from the new one, add --again.")
    elif not played.seeds_public:
        lines.append(
            "The stage's table is not public. The show will tell who is in the bracket, but no seeds."
        )
    return lines


COMMANDS = (knockout,)
