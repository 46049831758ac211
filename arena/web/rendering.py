"""Renders a page, or an error, with the site's header and footer."""

from flask import Response, render_template, request

from arena.http.context import arena
from arena.http.problems import problem
from arena.service import freeze

_JSON_PATHS = ("api", "healthz", "readyz", "metrics", "openapi.json")


def render(template: str, **context: object) -> Response:
    html = render_template(template, freeze=freeze.view(arena()), **context)
    return Response(html, headers={"Cache-Control": "no-cache"})


def show_error(error: Exception) -> Response:
    """Answer with an error page, or with JSON at the API's paths. It avoids Redis, which may be the cause."""
    response = problem(error)
    if request.path.split("/")[1] not in _JSON_PATHS:
        response.data = render_template("error.html", freeze=None, problem=response.get_json())
        response.mimetype = "text/html"
    return response
