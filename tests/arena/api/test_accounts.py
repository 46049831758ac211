import pytest

from tests.arena.api.client import with_settings


def test_signing_up_gives_a_key_that_opens_the_account(visitor, bot):
    made = visitor.post("/accounts", 201, name=" Ann ")
    assert made == {"name": "Ann", "key": made["key"]}
    ann = visitor.with_key(made["key"])
    rocky = ann.register("rocky", bot.url)
    visitor.sign_up("bob").register("bandit", bot.url)
    me = ann.get("/me")
    assert me | {"created_at": 0} == {
        "name": "Ann", "admin": False, "disabled": False, "created_at": 0, "bots": [rocky],
        "staff": False, "alias": None,
    }  # fmt: skip


def test_no_key_is_stored(ann, admin, shared_redis):
    new_key = ann.post("/me/key")["key"]
    redis = shared_redis.client
    stored = str([redis.keys(), *map(redis.hgetall, redis.scan_iter(_type="hash"))])
    assert "ann" in stored
    assert not [key for key in (ann.key, new_key, admin.key) if key in stored]


def test_a_name_is_taken_in_every_spelling_and_admin_always_is(visitor, ann):
    for name in ("ann", "ANN", "\N{FULLWIDTH LATIN SMALL LETTER A}nn", "Admin"):
        assert "choose another" in visitor.post("/accounts", 409, name=name)["detail"]


def test_a_bad_name_is_refused_by_field(visitor):
    for name in ("", "a b", "x" * 41, 7, None):
        assert list(visitor.post("/accounts", 422, name=name)["errors"]) == ["name"]


@with_settings(invite="trash-day")
def test_with_an_invite_set_only_the_code_or_the_admin_signs_up(visitor, admin):
    for wrong in ({}, {"invite": "trash"}, {"invite": "trash-däy"}):
        assert "invite" in visitor.post("/accounts", 403, name="ann", **wrong)["detail"]
    visitor.post("/accounts", 201, name="ann", invite="trash-day")
    admin.post("/accounts", 201, name="bob")


def test_a_new_key_ends_the_old_one(ann):
    renewed = ann.with_key(ann.post("/me/key")["key"])
    assert renewed.get("/me")["name"] == "ann"
    ann.get("/me", 401)


def test_the_admin_replaces_a_lost_key(admin, ann):
    renewed = ann.with_key(admin.post("/accounts/ANN/key")["key"])
    assert renewed.get("/me")["name"] == "ann"
    ann.get("/me", 401)
    admin.post("/accounts/nobody/key", 404)


def test_the_admins_key_is_changed_only_by_its_setting(admin):
    assert admin.get("/me")["admin"] is True
    assert "ARENA_ADMIN_KEY" in admin.post("/me/key", 403)["detail"]


def test_the_admin_lists_accounts_without_their_keys(admin, ann, bob):
    accounts = admin.get("/accounts")["items"]
    assert [account["name"] for account in accounts] == ["ann", "bob"]
    assert set(accounts[0]) == {"name", "admin", "staff", "disabled", "created_at"}


@pytest.mark.usefixtures("pair")
def test_disabling_shuts_out_an_account_its_bots_and_its_tournaments_until_it_is_undone(admin, ann, bob):
    id = ann.start()["id"]
    assert admin.patch("/accounts/ann", disabled=True)["disabled"] is True
    assert "disabled" in ann.post("/tournaments", 403)["detail"]
    assert "url" not in ann.get("/bots/rocky")
    assert bob.get("/bots/rocky")["status"] == "disabled"
    assert "it is disabled" in bob.post("/tournaments", 422, bots=["rocky", "bandit"])["detail"]
    assert bob.get(f"/tournaments/{id}")["status"] == "cancelled"

    admin.patch("/accounts/ann", disabled=False)
    assert ann.start()["bots"] == ["rocky", "bandit"]
