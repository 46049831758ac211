"""The arena's web pages. They read through the services, and their scripts write through the REST API."""

from collections.abc import Sequence
from pathlib import Path

from flask import Blueprint, Flask
from jinja2 import FileSystemLoader, StrictUndefined

from arena.web import (
    account,
    assets,
    bots,
    charts,
    formatting,
    games,
    leaderboard,
    play,
    query,
    start,
    tournaments,
)
from arena.web.rendering import show_error

__all__ = ["add_pages", "show_error"]


def add_pages(app: Flask, more: Sequence[Blueprint]) -> None:
    """Give the app the pages' routes and `more`, and their templates the functions that they call."""
    jinja = app.jinja_env
    jinja.loader = FileSystemLoader(Path(__file__).with_name("templates"))
    jinja.undefined = StrictUndefined
    jinja.trim_blocks = jinja.lstrip_blocks = True
    jinja.filters |= formatting.FILTERS | charts.FILTERS
    jinja.globals |= {"asset": assets.url_of, "url_with": query.url_with}
    for module in (leaderboard, play, start, tournaments, bots, games, account, assets):
        app.register_blueprint(module.routes)
    for blueprint in more:
        app.register_blueprint(blueprint)
