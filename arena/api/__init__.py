"""The REST API: a blueprint and its schemas for each resource. Routes parse, call a service and serialize."""

from flask import Flask

from arena.api import (
    accounts,
    analysis,
    bots,
    connections,
    contest,
    docs,
    freeze,
    games,
    leaderboard,
    practice,
    status,
    tournaments,
    uploads,
)
from arena.api.openapi import make_api
from arena.api.parsing import MAX_BODY_BYTES
from arena.service.context import Arena

PREFIX = "/api/v1"


def add_api(app: Flask, arena: Arena) -> None:
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES + 1
    api = make_api(app, arena.settings.public_url)
    for resource in (
        accounts,
        bots,
        connections,
        uploads,
        tournaments,
        games,
        analysis,
        leaderboard,
        freeze,
        practice,
    ):
        api.register_blueprint(resource.routes, url_prefix=PREFIX)
    for blueprint in contest.BLUEPRINTS:
        api.register_blueprint(blueprint, url_prefix=PREFIX)
    app.register_blueprint(status.routes)
    app.register_blueprint(docs.routes)
