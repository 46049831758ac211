"""The app under Flask's test client, and users of its API."""

import copy
from collections import defaultdict
from functools import cache

import pytest

from arena.core.settings import Settings
from arena.server.app import create_app
from arena.service.context import Arena
from tests.arena_process import ADMIN_KEY
from tests.waiting import wait_until

PROBLEM = "application/problem+json"
VISITORS_WRITES = ("/practice-games", "/practice-games/{id}/moves", "/games/{id}/analysis")
"""They need no key, and go on in a freeze."""


def variables(redis_url, **settings):
    """Settings go by their variables' names, in lower case and without ARENA_."""
    settings = {"redis_url": redis_url, "admin_key": ADMIN_KEY, "allowed_networks": "127.0.0.1"} | settings
    return {f"ARENA_{name.upper()}": str(value) for name, value in settings.items()}


def with_settings(**settings):
    return pytest.mark.parametrize("settings", [settings], ids=[",".join(settings)])


def open_arena(redis_url, **settings):
    """A visitor with no key."""
    arena = Arena(Settings.from_environment(variables(redis_url, **settings)))
    if arena.settings.public_url or arena.settings.local_only:  # These change how the app is put together.
        return Client(create_app(arena))
    app = copy.copy(_usual_app())
    app.extensions = app.extensions | {"arena": arena}
    return Client(app)


@cache
def _usual_app():
    """Building its routes and compiling its templates takes longer than most tests, so they share those."""
    return create_app(Arena(Settings.from_environment(variables("unix:///dev/null"))))


@cache
def _document():
    """The OpenAPI document, which is the same for every arena."""
    return open_arena("unix:///dev/null").http.get("/openapi.json").json


def filled(path, text="x", **chosen):
    """A path of the OpenAPI document, with this text for each of its parameters that is not chosen."""
    return path.format_map(defaultdict(lambda: text, chosen))


def _example_of(schema):
    if schema.get("format") == "date-time":
        return "2030-05-01T17:00:00Z"
    by_type = {"boolean": True, "integer": schema.get("minimum", 1)}
    return [*schema.get("examples", ()), *schema.get("enum", ()), by_type.get(str(schema.get("type")), "x")][
        0
    ]


class Client:
    """Paths are under /api/v1. `expect` is the status that a call must have."""

    def __init__(self, app, key=None):
        self.app, self.key = app, key
        self.arena = app.extensions["arena"]
        self.http = app.test_client()
        if key:
            self.http.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {key}"

    def send(self, method, path, expect=None, **options):
        response = self.http.open(f"/api/v1{path}", method=method, **options)
        status = response.status_code
        assert status == expect if expect else status < 300, f"{status} {response.text}"
        if status >= 400:
            assert response.content_type == PROBLEM
            assert response.json["status"] == status and response.json["title"] and response.json["detail"]
        return response

    def get(self, path, expect=None, **query):
        return self.send("GET", path, expect, query_string=query or None).json

    def post(self, path, expect=None, **body):
        return self.send("POST", path, expect, json=body).json

    def patch(self, path, expect=None, **body):
        return self.send("PATCH", path, expect, json=body).json

    def delete(self, path, expect=None):
        return self.send("DELETE", path, expect).json

    def names(self, path, **query):
        return [item["name"] for item in self.get(path, **query)["items"]]

    def with_key(self, key):
        return Client(self.app, key)

    def admin(self):
        return self.with_key(ADMIN_KEY)

    def sign_up(self, name):
        return self.with_key(self.post("/accounts", 201, name=name)["key"])

    def register(self, name, url, **fields):
        return self.post("/bots", 201, name=name, url=url, **fields)

    def put_down(self, name):
        """As three forfeits in a row would."""
        self.arena.store.health.mark(self.arena.store.bots.directory().named(name).id, is_up=False)

    def start(self, **settings):
        return self.post("/tournaments", 202, **settings)

    def finish(self, tournament):
        path = f"/tournaments/{tournament['id']}"
        wait_until(lambda: self.get(path)["finished_at"], every=0.1)
        return self.get(path)

    def play(self, **settings):
        return self.finish(self.start(**settings))

    def pages(self, path, **query):
        """The items of each, following `next`."""
        page = self.get(path, **query)
        yield page["items"]
        while page["next"]:
            page = self.http.get(page["next"]).json
            yield page["items"]

    def example(self, operation):
        """The least that a route takes, as options for `send`: its required fields, with made-up values."""
        schemas = self.document()["components"]["schemas"]
        asked = [field for field in operation.get("parameters", ()) if field.get("required")]
        options = {"query_string": {field["name"]: _example_of(field["schema"]) for field in asked}}
        content = operation.get("requestBody", {}).get("content", {})
        if "application/json" in content:
            schema = schemas[content["application/json"]["schema"]["$ref"].rpartition("/")[2]]
            options["json"] = {
                name: _example_of(schema["properties"][name]) for name in schema.get("required", ())
            }
        elif content:
            options["data"] = b"id,name,grade\n1,Sample,\n"
        return options

    def document(self):
        return _document()

    def operations(self):
        """Each route of the OpenAPI document: its method, its path and its description."""
        paths = self.document()["paths"]
        return [
            (method.upper(), path.removeprefix("/api/v1"), operation)
            for path, methods in paths.items()
            for method, operation in methods.items()
            if method != "parameters"
        ]
