"""The OpenAPI document, and the page that browses it."""

from http import HTTPStatus
from importlib.metadata import version
from importlib.resources import files

from flask import Blueprint, Flask, Response, send_from_directory
from flask_smorest import Api

from arena.api.problems import CONTENT_TYPE, ProblemSchema

# flask-swagger-ui's own page needs an inline script, so only its assets are used.
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Trash Pandas Arena API</title>
<link rel="icon" href="/docs/favicon-32x32.png">
<link rel="stylesheet" href="/docs/swagger-ui.css">
<div id="api"></div>
<script src="/docs/swagger-ui-bundle.js"></script>
<script src="/docs/start.js"></script>
</html>
"""
_START = 'SwaggerUIBundle({url: "/openapi.json", dom_id: "#api", validatorUrl: null});'
_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"

routes = Blueprint("docs", __name__)


class _Api(Api):  # type: ignore[misc]
    def _register_error_handlers(self) -> None:
        """The app has one handler for every error."""

    def _register_responses(self) -> None:
        content = {CONTENT_TYPE: {"schema": ProblemSchema}}
        described = {status.name: status.phrase for status in HTTPStatus if status >= 400}
        for name, description in (described | {self.DEFAULT_ERROR_RESPONSE_NAME: "A problem"}).items():
            self.spec.components.response(name, {"description": description, "content": content}, lazy=True)


def make_api(app: Flask) -> Api:
    app.config.update(
        API_TITLE="Trash Pandas Arena",
        API_VERSION=version("trash-pandas-arena"),
        OPENAPI_VERSION="3.1.0",
        OPENAPI_URL_PREFIX="/",
    )
    api = _Api(app)
    api.spec.components.security_scheme("key", {"type": "http", "scheme": "bearer"})
    return api


@routes.get("/docs", strict_slashes=False)
def page() -> Response:
    return Response(_PAGE, mimetype="text/html", headers={"Content-Security-Policy": _POLICY})


@routes.get("/docs/start.js")
def start() -> Response:
    return Response(_START, mimetype="text/javascript")


@routes.get("/docs/<any('swagger-ui.css', 'swagger-ui-bundle.js', 'favicon-32x32.png'):name>")
def asset(name: str) -> Response:
    return send_from_directory(str(files("flask_swagger_ui") / "dist"), name)
