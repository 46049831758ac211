"""Serves the list of tournaments, and each one's page."""

from collections.abc import Iterable
from typing import NamedTuple, get_args

from flask import Blueprint, Response

from arena.core.model import StoredTournament
from arena.http.context import arena
from arena.http.sharing import shared
from arena.service import games, tournaments
from arena.service.standings import Lead, lead_of, standings_of
from arena.web import query
from arena.web.charts import SHARE_AXIS, head_to_head_grid, podium
from arena.web.games import asked_bot, game_filters
from arena.web.rendering import render
from engine import Rules
from engine.rules import STANDARD
from sdk.api_replies.tournaments import Status, Tournament

TOURNAMENTS_PER_PAGE = 25
STANDINGS_PER_PAGE = 24
"""The head-to-head grid has the same bots, and this many columns fit a laptop's screen."""

routes = Blueprint("tournament_pages", __name__)


class TournamentCard(NamedTuple):
    """What a list shows of one tournament."""

    tournament: Tournament
    lead: Lead


def cards_of(listed: Iterable[StoredTournament]) -> list[TournamentCard]:
    return [
        TournamentCard(tournaments.view(arena(), tournament, viewer=None), lead_of(arena(), tournament))
        for tournament in listed
    ]


@routes.get("/tournaments")
@shared(keep_s=1, follows="arena")
def index() -> Response:
    """List people's tournaments or the ladder's, the newest first."""
    ladder = query.choice("ladder", ("true", "false")) == "true"
    status, bot, search = query.choice("status", get_args(Status)), asked_bot(), query.text("q")
    cursor = query.whole_number("cursor")
    page = tournaments.listed(arena(), TOURNAMENTS_PER_PAGE, cursor, ladder, status, bot, search)
    return render(
        "tournaments.html",
        page=page,
        cards=cards_of(page.items),
        ladder=ladder,
        status=status,
        statuses=get_args(Status),
        bot=bot and bot.name,
        search=search,
    )


@routes.get("/tournaments/<id>")
@shared(keep_s=1, follows="tournament")
def show(id: str) -> Response:
    """Show a tournament's progress, standings and games."""
    stored = tournaments.find(arena(), id)
    # The status is read before the standings, so that a page that says "finished" has the final ones.
    tournament = tournaments.view(arena(), stored, viewer=None)
    standings, asked = standings_of(arena(), stored), game_filters()
    lead = lead_of(arena(), stored) if tournament.status == "finished" else Lead([], [])
    challenger = tournament.bots[0] if tournament.format == "gauntlet" else None
    page = query.numbered_page(standings.items, STANDINGS_PER_PAGE)
    pinned = asked.bot.name if asked.bot else challenger
    bots = [row.bot for row in page.rows]
    head_to_head = standings.head_to_head({*bots, pinned} if pinned else set(bots))
    have_played = {row.bot for row in standings.items if row.games > row.unplayed}
    return render(
        "tournament.html",
        tournament=tournament,
        has_standard_rules=Rules.from_dict(tournament.rules) == STANDARD,
        may_be_rated=stored.rated,
        is_taken_out=stored.is_taken_out,
        lead=lead,
        podium=[row for row in podium(standings.items) if row.bot in have_played] if lead.winner else [],
        challenger=next((row for row in standings.items if row.bot == challenger), None),
        page=page,
        axis=SHARE_AXIS,
        grid=head_to_head_grid(head_to_head, bots, pinned),
        head_to_head=head_to_head,
        asked=asked,
        games=games.of_tournament(arena(), stored, *asked),
    )
