"""The pages. They read through the API's services, and write only through the API itself."""

from pathlib import Path

from flask import Flask
from jinja2 import FileSystemLoader, StrictUndefined

from arena.web import account, assets, bots, charts, games, leaderboard, query, tournaments, wording
from arena.web.layout import show_error

__all__ = ["add_pages", "show_error"]


def add_pages(app: Flask) -> None:
    jinja = app.jinja_env
    jinja.loader = FileSystemLoader(Path(__file__).with_name("templates"))
    jinja.undefined = StrictUndefined
    jinja.trim_blocks = jinja.lstrip_blocks = True
    jinja.filters |= wording.FILTERS
    jinja.filters |= {"percentage": charts.percentage, "heat": charts.heat, "tint": charts.tint}
    jinja.globals |= {"asset": assets.address, "here": query.here}
    for part in (leaderboard, tournaments, bots, games, account, assets):
        app.register_blueprint(part.routes)
