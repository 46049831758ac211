"""The OpenAPI document is true, for requests that it allows and for those that it forbids."""

import re
from collections import defaultdict
from contextlib import closing
from types import SimpleNamespace

import hypothesis
import jsonschema_rs
import pytest
from flask import request
from hypothesis import strategies as st

from tests.arena.api.client import variables
from tests.arena.api.conftest import cheats_once_a_game
from tests.arena.api.every_route import use_every_route
from tests.arena_process import Commands
from tests.bad_bots import RawBot, answers
from tests.redis_process import RedisProcess

EXAMPLES = 15

CHECKS = (
    *("not_a_server_error", "content_type_conformance"),
    *("response_headers_conformance", "response_schema_conformance"),
)


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    """An arena whose every route has been used, and the successful `replies`, by method and path."""
    replies = defaultdict(list)

    def note(response):
        if response.status_code < 300 and request.path.startswith("/api/"):
            replies[request.method, as_documented(request.url_rule)].append(response)
        return response

    with (
        closing(RedisProcess()) as redis,
        RawBot(answers) as steady,
        RawBot(cheats_once_a_game) as cheat,
        Commands(tmp_path_factory.mktemp("used")) as commands,
    ):
        worker = commands.run("arena-worker", **variables(redis.url, uploads=0))
        visitor, ids = use_every_route(redis.url, worker, steady.url, cheat.url, note)
        yield SimpleNamespace(
            visitor=visitor, ids=ids, replies={route: [*seen] for route, seen in replies.items()}
        )


def as_documented(rule):
    return rule.rule.removeprefix("/api/v1").replace("<", "{").replace(">", "}")


def test_every_route_is_documented_with_a_name_of_its_own(visitor):
    served = {
        (method, as_documented(rule))
        for rule in visitor.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/")
    }
    operations = visitor.operations()
    assert {(method, path) for method, path, _ in operations} == served
    assert len({operation["operationId"] for *_, operation in operations}) == len(served)


@pytest.mark.process
def test_every_route_succeeds_with_a_reply_that_is_on_its_schema(used):
    components = used.visitor.document()["components"]
    for method, path, operation in used.visitor.operations():
        if "101" in operation["responses"]:
            continue  # A WebSocket's handshake has no body. tests/system/test_connected.py makes real ones.
        assert used.replies.get((method, path)), f"Add {method} {path} to every_route.py."
        for reply in used.replies[method, path]:
            content = operation["responses"][str(reply.status_code)].get("content", {None: None})
            assert reply.mimetype in content
            if reply.is_json:
                schema = content[reply.mimetype]["schema"] | {"components": components}
                jsonschema_rs.validate(schema, reply.json, validate_formats=True)


@pytest.mark.process
def test_a_stranger_is_sent_none_of_a_bots_private_keys_and_times_have_milliseconds(used):
    public, own = used.visitor.get("/bots/rocky"), used.visitor.admin().get("/bots/rocky")
    assert own.keys() - public.keys() == {"url", "signed", "code_digest", "sha256"}
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", public["created_at"])
    assert used.visitor.get("/contest")["stages"][0]["deadline"] == "2090-05-01T17:00:00.000Z"


@pytest.mark.process
def test_no_request_gives_a_500_or_a_reply_off_its_schema(used, bot):
    import schemathesis  # Here, so that only the process that runs this test pays for it.

    schemathesis.serializer.alias("application/zip", "application/octet-stream")
    schemathesis.checks.load_all_checks()
    checks = schemathesis.checks.CHECKS.get_by_names(CHECKS)
    admin, config = used.visitor.admin(), schemathesis.Config()
    config.projects.default.generation.update(with_security_parameters=False)  # The admin's key is sent.
    api = schemathesis.openapi.from_wsgi("/openapi.json", admin.app, config=config)

    def fuzz(method, path, documented):
        operation = api[f"/api/v1{path}"][method]
        cases = st.one_of(
            [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]
        )

        @hypothesis.seed(1)
        @hypothesis.settings(
            max_examples=EXAMPLES, deadline=None, database=None, suppress_health_check=hypothesis.HealthCheck
        )
        @hypothesis.given(cases, st.booleans())
        def send(case, is_made_up):
            if isinstance(case.body, dict) and isinstance(case.body.get("url"), str):
                case.body["url"] = bot.url  # No address that is made up may ever be called.
            if (method, path, is_made_up) == ("POST", "/accounts", False):
                case.body = {"name": "bob"}  # A made-up name is seldom a valid one.
            if (method, path, is_made_up) == ("POST", "/bots", False):
                case.body = {"name": "newcomer", "url": bot.url}
            if (path, is_made_up) == ("/practice-games/{id}/moves", False):
                case.body = {"number": 1, "action": "stop"}  # Nor is a made-up move.
            if case.path_parameters and not is_made_up:
                case.path_parameters = dict.fromkeys(case.path_parameters, used.ids[path.split("/")[1]])
            response = case.call(headers={"Authorization": f"Bearer {admin.key}"})
            case.validate_response(response, checks=checks)
            assert str(response.status_code) in documented["responses"]

        send()

    # Reads go first, and retiring and disabling last, so that each route has something to work on.
    order = ["GET", "POST", "PATCH", "DELETE"]
    operations = sorted(admin.operations(), key=lambda operation: order.index(operation[0]))
    for method, path, documented in operations:
        fuzz(method, path, documented)
