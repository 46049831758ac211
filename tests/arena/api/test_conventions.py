"""What holds for every route: bodies, queries, errors, lists and times."""

import time
from datetime import datetime

import pytest

from tests.arena.api.client import PROBLEM, filled, open_arena, with_settings

KIB = 1024
UPLOAD = ("POST", "/bots/{name}/uploads")


@pytest.mark.parametrize("content_type", [None, "application/x-www-form-urlencoded", "multipart/form-data"])
def test_a_body_is_json_whatever_its_content_type(visitor, content_type):
    made = visitor.send("POST", "/accounts", 201, data=b'{"name": "ann"}', content_type=content_type)
    assert made.json["name"] == "ann"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_body_may_have_a_byte_order_mark(visitor, encoding):
    body = '{"name": "Zoë"}\r\n'.encode(encoding)
    assert visitor.send("POST", "/accounts", 201, data=body).json["name"] == "Zoë"


@pytest.mark.usefixtures("pair")
def test_a_body_that_is_not_json_is_a_400_that_says_why(ann):
    for body, said in {
        b"rounds=3": "not JSON",
        b'{"rounds": 3': "not JSON",
        b"{'rounds': 3}": "not JSON",
        b'{"rounds": 3} {}': "not JSON",
        b'{"rounds": NaN}': "no NaN",
        b'{"rounds": 3, "rounds": 4}': "'rounds' is given twice",
        b'{"name": "Zo\xeb"}': "UTF-8",
        rb'{"name": "\ud800"}': "Unicode",
        b'{"rules": %b}' % (b"[" * 16 + b"]" * 16): "16 levels",
        b"[" * 100_000: "16 levels",
    }.items():
        assert said in ann.send("POST", "/tournaments", 400, data=body).json["detail"]


@pytest.mark.usefixtures("pair")
def test_json_that_is_no_object_is_a_422(ann):
    for body in (b"[]", b"null", b"0", b'""'):
        assert "JSON object" in ann.send("POST", "/tournaments", 422, data=body).json["detail"]


@pytest.mark.usefixtures("pair")
def test_a_whole_number_may_be_written_with_a_point_but_not_be_endless(ann):
    pointed = ann.start(rounds=3.0, seed=42.0, rules={"deck": {"shiny": {"count": 5.0}}})
    assert (
        str([pointed["rounds"], pointed["seed"], pointed["rules"]["deck"]["shiny"]["count"]]) == "[3, 42, 5]"
    )
    ann.post("/tournaments", 422, seed=2.0**53)
    for endless in (b"1e999", b"9" * 5000):
        assert (
            "rounds" in ann.send("POST", "/tournaments", 422, data=b'{"rounds": %b}' % endless).json["errors"]
        )


def test_a_body_may_be_128_kib_and_no_more(visitor):
    visitor.send("POST", "/accounts", 201, data=b'{"name": "ann"}'.ljust(128 * KIB))
    refusal = visitor.send("POST", "/accounts", 413, data=b'{"name": "bob"}'.ljust(128 * KIB + 1))
    assert "128 KiB" in refusal.json["detail"]


def test_every_bad_field_is_named_at_once_with_those_that_the_route_takes(visitor):
    refusal = visitor.post("/accounts", 422, nmae="ann", invite=5)
    assert set(refusal["errors"]) == {"name", "nmae", "invite"}
    assert refusal["detail"].endswith("This route takes name, invite.")


def test_no_route_ignores_a_query_or_a_field(admin):
    for method, path, operation in admin.operations():
        takes_a_file, path = "data" in admin.example(operation), filled(path, version=1)
        assert "typo" in admin.send(method, path, 422, query_string={"typo": 1}).json["errors"]
        assert takes_a_file or "typo" in admin.send(method, path, 422, json={"typo": 1}).json["errors"]


def test_a_bad_query_is_refused_by_field(visitor):
    for path in (
        *(f"/bots?limit={limit}" for limit in ("0", "501", "-1", "abc", "", "2.0", "1_0", "1&limit=2")),
        *("/bots?cursor=x", "/bots?status=asleep", "/tournaments?status=done", "/tournaments?ladder=maybe"),
        *("/leaderboard?table_size=5", "/leaderboard?format=xml", "/bots/x/games?result=won"),
    ):
        assert list(visitor.send("GET", path, 422).json["errors"]) == [path.split("?")[1].split("=")[0]]


def names_a_team(user, method, path):
    """The admin has no team of its own, so it must name one where a route takes that."""
    operation = user.document()["paths"][f"/api/v1{path}"][method.lower()]
    return "team" in {field["name"] for field in operation.get("parameters", ())}


def test_an_unknown_or_malformed_id_is_a_404(admin):
    routes = [
        (method, path, admin.example(operation))
        for method, path, operation in admin.operations()
        if "{" in path and (method, path) != UPLOAD
    ]
    for id in ("x", "x-1", "x-0", "x-" + "9" * 5000, "-", "%00", "%FF", "a:b*", "浣熊", "x-²"):
        for method, path, example in routes:
            query = example["query_string"] | ({"team": "x"} if names_a_team(admin, method, path) else {})
            admin.send(method, filled(path, id), 404, **example | {"query_string": query or None})


def test_a_wrong_path_or_method_points_to_the_docs(visitor):
    assert "/docs" in visitor.get("/robots", 404)["detail"]
    assert {"GET", "POST"} <= set(visitor.send("PUT", "/bots", 405).allow)


def test_while_redis_is_away_every_route_is_a_503_but_the_process_is_alive(tmp_path, bot):
    admin = open_arena(f"unix://{tmp_path}/gone", uploads=1).admin()
    urls = {path: {"url": bot.url} for path in ("/bots", "/contest/address-hand-ins")}
    ids = {"games": "x-1", "uploads": "0" * 16, "practice-games": "0" * 32}
    for method, path, operation in admin.operations():
        example = admin.example(operation)
        if "json" in example:
            example["json"] |= urls.get(path, {})
        if path != "/me/key":  # The admin's is refused without a look at the store.
            path = filled(path, id=ids.get(path.split("/")[1], "x"), version=1, number=1)
            response = admin.send(method, path, 503, **example)
            assert "Redis" in response.json["detail"] and response.retry_after
    admin.with_key("tpa_any").post("/me/key", 503)
    statuses = [admin.http.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")]
    assert statuses == [200, 503, 503]


def test_the_arena_is_not_ready_without_a_worker(visitor):
    response = visitor.http.get("/readyz")
    assert (response.status_code, response.content_type) == (503, PROBLEM)
    assert "arena-worker" in response.json["detail"]


def test_a_list_has_50_items_a_page_unless_asked_and_next_keeps_the_query(admin):
    names = [f"user{number}" for number in range(51)]
    for name in names:
        admin.sign_up(name)
    assert [len(page) for page in admin.pages("/accounts")] == [50, 1]
    assert [len(page) for page in admin.pages("/accounts", limit=500)] == [51]
    pages = list(admin.pages("/accounts", limit=17))
    assert [[account["name"] for account in page] for page in pages] == [names[:17], names[17:34], names[34:]]


@with_settings(public_url="https://arena.example.com")
def test_links_are_built_from_the_public_url(pair, ann):
    assert ann.get("/bots", limit=1)["next"] == "https://arena.example.com/api/v1/bots?limit=1&cursor=1"
    response = ann.send("POST", "/tournaments", headers={"Host": "elsewhere.example.com"})
    assert response.location == f"https://arena.example.com/api/v1/tournaments/{response.json['id']}"


@pytest.mark.usefixtures("pair")
def test_a_malformed_host_header_leaves_a_link_that_still_works(ann):
    response = ann.send("POST", "/tournaments", 202, environ_overrides={"HTTP_HOST": "a b/c"})
    assert response.location == f"/api/v1/tournaments/{response.json['id']}"


def test_times_are_rfc_3339_in_utc(visitor):
    before = time.time()
    created_at = visitor.sign_up("ann").get("/me")["created_at"]
    assert created_at.endswith("Z")
    assert before - 0.001 <= datetime.fromisoformat(created_at).timestamp() <= time.time()
