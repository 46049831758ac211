"""A page, or an error, in the site's frame."""

from flask import Response, render_template, request

from arena.http.context import arena
from arena.http.problems import problem
from arena.service import freeze

_FOR_PROGRAMS = ("api", "healthz", "readyz", "metrics", "openapi.json")


def render(template: str, **facts: object) -> Response:
    html = render_template(template, freeze=freeze.view(arena()), **facts)
    return Response(html, headers={"Cache-Control": "no-cache"})


def show_error(error: Exception) -> Response:
    """A page, but problem+json at the addresses for programs. It needs no Redis, which may be the fault."""
    response = problem(error)
    if request.path.split("/")[1] not in _FOR_PROGRAMS:
        response.data = render_template("error.html", freeze=None, problem=response.get_json())
        response.mimetype = "text/html"
    return response
