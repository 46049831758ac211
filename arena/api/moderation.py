"""The routes that undo and delete: tournaments, accounts, and the files of old versions."""

from typing import Any

from flask import Response
from marshmallow import Schema

from arena.api.access import Access, account
from arena.api.fields import Flag, text
from arena.api.routes import Routes, no_content
from arena.api.uploads import version_number
from arena.http.context import arena
from arena.service import accounts, bots, moderation, storage, tournaments
from sdk.api_replies.tournaments import Tournament
from sdk.api_replies.uploads import Storage

routes = Routes("moderation", "Each change shows at once. The ratings follow when a worker has recounted.")


class TournamentChangeSchema(Schema):
    name = text(80, "A new name.", least=1)
    rated = Flag(
        metadata={"description": "False takes its games out of the ratings, and true puts them back."}
    )


@routes.patch("/tournaments/<id>", access=Access.ADMIN)
@routes.arguments(TournamentChangeSchema)
@routes.response(200, Tournament)
@routes.alt_response(409, "CONFLICT")
def change_tournament(body: dict[str, Any], id: str) -> Tournament:
    """Rename a tournament, or take it out of the ratings (admin)

    `rated` is a 409 until it has ended. So is `true` for a tournament that was never rated.
    """
    changed = moderation.change_tournament(arena(), tournaments.find(arena(), id), **body)
    return tournaments.view(arena(), changed, account())


@routes.delete("/tournaments/<id>", access=Access.ADMIN)
@routes.response(204)
@routes.alt_response(409, "CONFLICT")
def delete_tournament(id: str) -> Response:
    """Delete a tournament that has ended, with its games, for good (admin)

    The ratings and its bots' records become what they would be had it never been played.
    """
    moderation.delete_tournament(arena(), tournaments.find(arena(), id))
    return no_content()


@routes.delete("/accounts/<name>", access=Access.KEY)
@routes.response(204)
@routes.alt_response(409, "CONFLICT")
def delete_account(name: str) -> Response:
    """Delete an account for good (itself and the admin)

    Its name and key go, and its bots' names, URLs, code, notes and faults. Their games leave the ratings, and
    can still be watched, with a name such as `(deleted 7)`. Its unfinished tournaments are cancelled. A
    contest's team can't be deleted.
    """
    moderation.delete_account(arena(), name, account())
    return no_content()


@routes.get("/accounts/<name>/storage", access=Access.KEY)
@routes.response(200, Storage)
def get_storage(name: str) -> Storage:
    """The room that an account's uploaded files take (itself and the admin)"""
    return storage.of_account(arena(), accounts.find_own(arena(), name, account()))


@routes.delete("/bots/<name>/files", access=Access.KEY)
@routes.response(204)
def delete_old_files(name: str) -> Response:
    """Delete the files of all a bot's versions that no longer play (its owner and the admin)

    Their games, ratings and receipts stay.
    """
    storage.delete_files(arena(), bots.find_own(arena(), name, account()))
    return no_content()


@routes.delete("/bots/<name>/versions/<version>/files", access=Access.KEY)
@routes.response(204)
@routes.alt_response(409, "CONFLICT")
def delete_version_files(name: str, version: str) -> Response:
    """Delete the files of one version that no longer plays (its owner and the admin)

    It is a 409 for the newest version of a bot that is not retired, and for one in an unfinished tournament.
    """
    storage.delete_files(arena(), bots.find_own(arena(), name, account()), version_number(version))
    return no_content()
