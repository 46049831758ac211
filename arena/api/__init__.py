"""The REST API: a blueprint for each resource. A route parses its request, and returns a service's reply."""

from collections.abc import Sequence

from flask import Flask

from arena.api import (
    accounts,
    analysis,
    bots,
    connections,
    docs,
    freeze,
    games,
    leaderboard,
    moderation,
    practice,
    status,
    tournaments,
    uploads,
)
from arena.api.openapi import make_api
from arena.api.parsing import MAX_BODY_BYTES
from arena.api.routes import Routes
from arena.service.context import Arena

PREFIX = "/api/v1"

_RESOURCES = (
    accounts,
    bots,
    connections,
    uploads,
    tournaments,
    games,
    analysis,
    leaderboard,
    freeze,
    moderation,
    practice,
)


def add_api(app: Flask, arena: Arena, more: Sequence[Routes]) -> None:
    """Give the app the routes of the arena's own resources, and `more`."""
    blueprints = [*(resource.routes for resource in _RESOURCES), *more]
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES + 1
    replies = [reply for blueprint in blueprints for reply in blueprint.replies]
    api = make_api(app, arena.settings.public_url, replies)
    for blueprint in blueprints:
        api.register_blueprint(blueprint, url_prefix=PREFIX)
    app.register_blueprint(status.routes)
    app.register_blueprint(docs.routes)
