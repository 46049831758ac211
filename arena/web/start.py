"""Serves the page that leads from nothing to a rated bot, and the wheel that it has an author install."""

from flask import Blueprint, Response, request

from arena.core import upload_limits
from arena.core.errors import NotFound
from arena.http.context import arena, link
from arena.service import accounts, rating_policy, uploads
from arena.web import query
from arena.web.rendering import render
from arena.web.sdk_wheel import SdkWheel, installed_files

SHELLS = {"sh": "macOS and Linux", "powershell": "Windows PowerShell"}

# It is read at start, so that all of the API's processes offer the same one after a checkout has changed.
_WHEEL = SdkWheel(installed_files())

routes = Blueprint("start_page", __name__)


@routes.get("/start")
def show() -> Response:
    """Show the steps for the chosen shell, or else for the one that the browser's system has."""
    likely_shell = "powershell" if "Windows" in request.user_agent.string else "sh"
    return render(
        "start.html",
        shells=SHELLS,
        shell=query.choice("shell", tuple(SHELLS)) or likely_shell,
        arena_url=link(""),
        wheel_url=link(f"/sdk/{_WHEEL.file_name}"),
        sign_up_open=accounts.is_sign_up_open(arena()),
        needs_invite=bool(arena().settings.invite),
        terms=uploads.terms(arena()),
        output_mb=upload_limits.OUTPUT_MB,
        policy=rating_policy.in_force(arena()),
    )


@routes.get("/sdk/<file_name>")
def wheel(file_name: str) -> Response:
    if file_name != _WHEEL.file_name:
        raise NotFound(f"This arena serves another version of the SDK. {link('/start')} has its address.")
    caching = "public, max-age=31536000, immutable"
    return Response(_WHEEL.content, mimetype="application/zip", headers={"Cache-Control": caching})
