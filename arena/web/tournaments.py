"""The list of tournaments, and each one's page."""

from typing import get_args

from flask import Blueprint, Response

from arena.core.model import Page, Status
from arena.http.context import arena
from arena.service import games, tournaments
from arena.service.standings import standings_of
from arena.web import query
from arena.web.charts import axis_for, grid, podium
from arena.web.games import asked_games
from arena.web.layout import render
from engine import Rules
from engine.rules import STANDARD

LISTED = 25
STANDINGS = 24
"""The head-to-head grid is of the same bots, and this many columns fit a laptop's screen."""

routes = Blueprint("tournament_pages", __name__)


def newest(
    limit: int, ladder: bool = False, status: Status | None = None, cursor: int | None = None
) -> Page[tournaments.TournamentView]:
    page = tournaments.listed(arena(), limit, cursor, ladder, status)
    return Page([tournaments.view(arena(), found, viewer=None) for found in page.items], page.cursor)


@routes.get("/tournaments")
def index() -> Response:
    ladder = query.choice("ladder", ("true", "false")) == "true"
    status = query.choice("status", get_args(Status))
    page = newest(LISTED, ladder, status, query.place("cursor"))
    return render("tournaments.html", page=page, ladder=ladder, status=status, statuses=get_args(Status))


@routes.get("/tournaments/<id>")
def show(id: str) -> Response:
    tournament = tournaments.find(arena(), id)
    # First, so that a page which says that it has finished also has the final standings.
    shown = tournaments.view(arena(), tournament, viewer=None)
    standings, asked = standings_of(arena(), tournament), asked_games()
    sheet = query.sheet(standings.items, STANDINGS)
    return render(
        "tournament.html",
        tournament=shown,
        has_standard_rules=Rules.from_dict(tournament.options.rules) == STANDARD,
        leaders=[row for row in standings.items if row.rank == 1 and row.points],
        top=podium(standings.items),
        sheet=sheet,
        axis=axis_for(sheet.rows),
        grid=grid(
            standings.head_to_head, [row.bot for row in sheet.rows], asked.bot.name if asked.bot else None
        ),
        head_to_head=standings.head_to_head,
        asked=asked,
        games=games.of_tournament(arena(), tournament, *asked),
    )
