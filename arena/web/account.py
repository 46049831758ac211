"""Serves the account page. Its scripts call the API with the user's key, so the server keeps no session."""

from flask import Blueprint, Response
from msgspec.structs import fields

from arena.core.model import StoredBot, TournamentOptions
from arena.http.context import arena
from arena.service import accounts, rating_policy, uploads
from arena.web.rendering import render

routes = Blueprint("account_page", __name__)


@routes.get("/account")
def show() -> Response:
    return render(
        "account.html",
        is_sign_up_open=accounts.is_sign_up_open(arena()),
        needs_invite=bool(arena().settings.invite),
        takes_uploads=uploads.are_allowed(arena()),
        terms=uploads.terms(arena()),
        policy=rating_policy.in_force(arena()),
        defaults=TournamentOptions(),
        bot_defaults={field.name: field.default for field in fields(StoredBot)},
    )
