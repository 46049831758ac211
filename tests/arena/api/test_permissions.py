"""Who may do what. The routes come from the OpenAPI document, so a new one is covered at once."""

import pytest

from arena.api.access import Access
from arena.api.routes import Routes
from tests.arena.api.client import VISITORS_WRITES, filled

pytestmark = pytest.mark.usefixtures("pair")

ADMINS_ROUTES = [
    ("GET", "/accounts", None),
    ("POST", "/accounts/ann/key", None),
    ("PATCH", "/accounts/ann", {"disabled": True}),
    ("POST", "/freeze", None),
    ("DELETE", "/freeze", None),
]


def test_every_write_but_signing_up_and_the_visitors_needs_a_known_key(visitor):
    writes = [(method, path) for method, path, _ in visitor.operations() if method != "GET"]
    writes = [(method, path) for method, path in writes if path not in VISITORS_WRITES]
    writes.remove(("POST", "/accounts"))
    assert len(writes) >= 12
    for method, path in writes:
        for stranger in (visitor, visitor.with_key("tpa_guess"), visitor.with_key("é")):
            response = stranger.send(method, filled(path, name="rocky", version=1), 401)
            assert response.headers["WWW-Authenticate"] == "Bearer"


def test_a_key_counts_only_as_a_bearer_token(visitor, ann):
    for header, status in ((f"bearer  {ann.key} ", 200), (ann.key, 401), (f"Basic {ann.key}", 401)):
        visitor.send("GET", "/me", status, headers={"Authorization": header})


def test_only_the_reads_that_are_about_an_account_faults_or_code_need_a_key(visitor):
    reads = [path for method, path, _ in visitor.operations() if method == "GET"]
    statuses = {
        path: visitor.http.get(filled(f"/api/v1{path}", name="rocky", version=1)).status_code
        for path in reads
    }
    assert {path for path in reads if statuses[path] == 401} == {
        *("/me", "/accounts", "/bots/{name}/faults", "/bots/{name}/versions/{version}/files"),
        *("/accounts/{name}/storage", "/contest/unused-files"),
        *("/bots/{name}/uploads", "/uploads", "/uploads/{id}", "/bots/{name}/connect"),
        *(f"/contest/{path}" for path in ("people", "staff", "log", "teams", "status")),
        *("/contest/hand-ins", "/contest/hand-ins/{id}", "/contest/hand-ins/{id}/files"),
        *(f"/contest/stages/{{stage}}/{path}" for path in ("grades", "games", "games/{id}/replay", "faults")),
        "/contest/stages/{stage}/similarity",
        *("/contest/archive", "/contest/erasure", "/contest/stages/{stage}/replays"),
    }


def test_only_its_owner_and_the_admin_may_change_a_bot_or_a_tournament(ann, bob, admin, bot):
    before, id = ann.get("/bots/rocky"), ann.start()["id"]
    routes = [
        ("PATCH", "/bots/rocky", {"url": bot.url}),
        ("POST", "/bots/rocky/versions", None),
        ("POST", "/bots/rocky/check", None),
        ("GET", "/bots/rocky/faults", None),
        ("POST", f"/tournaments/{id}/cancel", None),
        ("DELETE", "/bots/rocky", None),
    ]
    for method, path, body in routes:
        assert "ann" in bob.send(method, path, 403, json=body).json["detail"]
    assert (ann.get("/bots/rocky"), ann.get(f"/tournaments/{id}")["status"]) == (before, "queued")
    assert not bot.calls

    for method, path, body in routes:
        admin.send(method, path, json=body)
    assert ann.get("/bots/rocky")["owner"] == "ann"


def test_the_admins_routes_are_closed_even_to_the_account_that_they_concern(ann, admin):
    for method, path, body in ADMINS_ROUTES:
        assert "admin" in ann.send(method, path, 403, json=body).json["detail"]
    for method, path, body in ADMINS_ROUTES:
        admin.send(method, path, json=body)


def test_no_write_anywhere_in_the_app_lacks_a_declaration_of_who_may_use_it(visitor):
    app = visitor.app
    writes = {
        rule.endpoint: getattr(app.view_functions[rule.endpoint], "access", None)
        for rule in app.url_map.iter_rules()
        if rule.methods - {"GET", "HEAD", "OPTIONS"}
    }
    unkeyed = {
        name: access
        for name, access in writes.items()
        if access not in (Access.KEY, Access.STAFF, Access.ADMIN)
    }
    assert unkeyed == {
        "accounts.sign_up": Access.ANYONE,
        "analysis.analyse_game": Access.VISITOR,
        "analysis.review_bot": Access.READER,
        "practice.start_practice_game": Access.VISITOR,
        "practice.make_practice_move": Access.VISITOR,
    }
    with pytest.raises(TypeError, match="must say who may use it"):
        Routes("careless", "").post("/things")(lambda: None)


def test_the_routes_that_are_documented_as_needing_a_key_are_those_that_do(visitor):
    for method, path, operation in visitor.operations():
        status = visitor.http.open(
            filled(f"/api/v1{path}", name="rocky", version=1), method=method
        ).status_code
        assert (status == 401) == ({} not in operation["security"]), path
