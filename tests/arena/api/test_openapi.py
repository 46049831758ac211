"""The OpenAPI document is true, for requests that it allows and for those that it forbids."""

import hypothesis
import pytest
import schemathesis
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.waiting import wait_until

EXAMPLES = 15

schemathesis.serializer.alias("application/zip", "application/octet-stream")
schemathesis.checks.load_all_checks()
CHECKS = schemathesis.checks.CHECKS.get_by_names(
    [
        *("not_a_server_error", "content_type_conformance"),
        *("response_headers_conformance", "response_schema_conformance"),
    ]
)


@pytest.fixture(scope="module")
def api(played):
    wait_until(lambda: played.ann.post(f"/games/{played.pairs['id']}-1/analysis")["status"] == "done")
    played.worker.stop()  # It would play the tournaments that are made up here.
    return schemathesis.openapi.from_wsgi("/openapi.json", played.visitor.app)


def test_every_route_is_documented_with_a_name_and_a_summary(visitor):
    served = {
        (method, rule.rule.removeprefix("/api/v1").replace("<", "{").replace(">", "}"))
        for rule in visitor.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/")
    }
    served.remove(("GET", "/bots/{name}/connect"))  # OpenAPI can't describe a WebSocket.
    operations = visitor.operations()
    assert {(method, path) for method, path, _ in operations} == served
    assert len({operation["operationId"] for *_, operation in operations}) == len(served)
    assert all(operation["summary"] for *_, operation in operations)


def test_no_request_gives_a_500_or_a_reply_off_its_schema(api, played, bot):
    admin = played.visitor.admin()
    real = {"accounts": "ann", "bots": "cheat", "tournaments": played.pairs["id"], "uploads": "0" * 16}
    real["contest"] = admin.post("/contest/stages", name="final", deadline="2030-05-01T17:00:00Z")["name"]
    real["games"] = f"{played.pairs['id']}-1"
    real["practice-games"] = admin.post("/practice-games", opponents=["random"])["id"]

    def fuzz(method, path, documented):
        statuses = set()
        operation = api[f"/api/v1{path}"][method]
        cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode])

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
                case.path_parameters = dict.fromkeys(case.path_parameters, real[path.split("/")[1]])
            response = case.call(headers={"Authorization": f"Bearer {admin.key}"})
            case.validate_response(response, checks=CHECKS)
            assert str(response.status_code) in documented["responses"]
            statuses.add(response.status_code)

        send()
        return statuses

    # Reads go first, and retiring and disabling last, so that each route has something to work on.
    order = ["GET", "POST", "PATCH", "DELETE"]
    operations = sorted(admin.operations(), key=lambda operation: order.index(operation[0]))
    never_succeeded = {
        path for method, path, documented in operations if min(fuzz(method, path, documented)) > 299
    }
    # Most of the contest's need teams that have played. Its own tests read their replies with typed clients.
    assert {path for path in never_succeeded if not path.startswith("/contest/")} == {
        *("/me/key", "/tournaments/{id}/cancel"),
        *(
            "/bots/{name}/uploads",
            "/uploads/{id}",
            "/bots/{name}/versions/{version}/files",
        ),  # They need a zip.
    }
