"""Unrating, deleting and renaming. The games are played and recounted in this process."""

import asyncio
import random
from io import BytesIO
from types import SimpleNamespace

import pytest

from arena.core.errors import Forbidden, NotFound
from arena.core.model import AtUrl, TournamentOptions
from arena.service import accounts, leaderboard, tournaments
from arena.store import erasing, keys, recount
from arena.store.backup import back_up, restore
from engine.rules import TABLE_SIZES
from sdk.referee.game import play_game
from sdk.referee.player import Answer
from tests.arena.api.client import open_arena
from tests.crowd import _decode, choice
from workers.play.claims import GameClaims
from workers.play.game import EndedGame, Lease

BOTS = {"rocky": "ann", "bandit": "bob", "remy": "bob", "thrower": "mallory"}
HONEST, RIGGED = ["rocky", "bandit", "remy"], ["rocky", "bandit", "thrower"]


class Player:
    """It writes a note at each move, and has one fault a game."""

    def __init__(self, name):
        self._name, self._calls = name, 0

    async def call(self, request, limit_ms):
        self._calls += 1
        action = "cheat" if self._calls == 1 else choice(self._name.encode(), _decode(request))
        return Answer(f'{{"action": "{action}", "note": "{self._name} thinks"}}'.encode(), self._calls % 7)


class World:
    def __init__(self, redis_url):
        self.visitor = open_arena(redis_url)
        self.admin, self.arena = self.visitor.admin(), self.visitor.arena
        self.store, self.redis = self.arena.store, self.arena.store.database.redis
        self._claims = GameClaims(self.arena, Lease())

    def populate(self):
        self.users = {name: self.visitor.sign_up(name) for name in dict.fromkeys(BOTS.values())}
        for bot, owner in BOTS.items():
            fields = {"hosting": AtUrl(f"http://{bot}.invalid", f"secret-of-{bot}")}
            self.store.bots.create(accounts.find(self.arena, owner), bot, fields, None)

    def begin(self):
        """Claim games and play them, but record nothing."""
        return [
            EndedGame(each, 1, 2, asyncio.run(play_game(each.setup, [Player(bot.name) for bot in each.bots])))
            for each in self._claims.step([], room=32) or []
        ]

    def finish(self, ended=()):
        self._claims.step(ended, room=0)
        while ended := self.begin():
            self._claims.step(ended, room=0)
        for active in self.store.queue.read().tournaments:
            self.store.tournaments.close(active.tournament.id)

    def play(self, bots, by=None, **options):
        id = (by or self.admin).start(bots=bots, rounds=1, **options)["id"]
        self.finish()
        return id

    def settle(self):
        while self.store.recount.is_due():
            self.store.recount.step()

    def ratings(self):
        """The tallies, and all that is fitted to them."""
        self.settle()
        for size in TABLE_SIZES:
            self.store.ratings.refit(size)
        tallies = [self.store.database.numbers(keys.rated_tally(size)) for size in TABLE_SIZES]
        boards = [self.visitor.get("/leaderboard", table_size=size)["items"] for size in TABLE_SIZES]
        return [{name: count for name, count in tally.items() if count} for tally in tallies], boards

    def records(self):
        """All that is shown of each bot's games."""
        lists = [
            self.admin.get(f"/bots/{bot}/{path}")["items"]
            for bot in BOTS
            for path in ("games", "games?result=win", "games?version=1&result=fault", "faults", "versions")
        ]
        bots = self.store.bots.directory().bots.values()
        notes = [
            [self.redis.hgetall(keys.bot_notes(bot.id)), self.redis.llen(keys.bot_notes_order(bot.id))]
            for bot in bots
        ]
        return lists, notes, [leaderboard.profile_of(self.arena, bot) for bot in bots]

    def backup(self):
        back_up(self.store.database, file := BytesIO())
        file.seek(0)
        return file

    def mentions(self, word):
        """The keys that hold this text, in their names or their values."""
        self.redis.config_set("rdbcompression", "no")
        return [key for key in self.redis.scan_iter() if word.encode() in key + (self.redis.dump(key) or b"")]


@pytest.fixture(scope="module")
def honest_past(shared_redis):
    shared_redis.client.flushall()
    world = World(shared_redis.url)
    world.store.open()
    world.populate()
    honest = world.play(HONEST)
    ratings, records = world.ratings(), world.records()
    rigged = [world.play(RIGGED, world.users["mallory"], table_size=size) for size in (2, 3)]
    assert world.ratings() != ratings
    user_keys = {name: user.key for name, user in world.users.items()}
    return SimpleNamespace(
        file=world.backup(), keys=user_keys, honest=honest, rigged=rigged, ratings=ratings, records=records
    )


@pytest.fixture
def world(honest_past, redis_url, monkeypatch):
    """An arena with one honest tournament and then two rigged ones. `past` has it as it was before those."""
    for module, constant in (
        (recount, "_GAMES_AT_ONCE"),
        (recount, "_TOURNAMENTS_AT_ONCE"),
        (erasing, "_ITEMS_AT_ONCE"),
    ):
        monkeypatch.setattr(module, constant, 2)
    world = World(redis_url)
    restore(world.store.database, BytesIO(honest_past.file.getvalue()), may_replace=True)
    world.past, world.users = (
        honest_past,
        {name: world.visitor.with_key(key) for name, key in honest_past.keys.items()},
    )
    return world


@pytest.fixture(params=["by tally", "game by game"])
def either_way(request, monkeypatch):
    if request.param == "game by game":
        monkeypatch.setattr(recount, "_TALLY_FIELDS_AT_ONCE", 0)


def test_a_tournament_in_which_a_bot_changed_its_version_is_taken_out_exactly(world):
    before = world.ratings()[0]
    world.users["ann"].patch("/bots/rocky", max_games=1)
    id = world.admin.start(bots=["rocky", "bandit"], rounds=1)["id"]
    first = world.begin()
    world.users["ann"].post("/bots/rocky/versions")
    world.finish(first)
    assert [1, 2] in [row["versions"] for row in world.admin.get(f"/tournaments/{id}/standings")["items"]]
    world.admin.patch(f"/tournaments/{id}", rated=False)
    assert world.ratings()[0] == before


def test_an_unrated_tournament_leaves_the_ratings_as_if_never_played_until_it_is_put_back(world, either_way):
    admin, rigged_ratings = world.admin, world.ratings()
    for id in world.past.rigged:
        changed = admin.patch(f"/tournaments/{id}", rated=False)
        assert (changed["rated"], changed["games_rated"]) == (False, 0)
    game = world.visitor.get(f"/games/{id}-1")
    assert not game["rated"] and "admin has taken" in game["unrated_reason"]
    assert world.ratings() == world.past.ratings

    for id in world.past.rigged:
        changed = admin.patch(f"/tournaments/{id}", rated=True)
        assert changed["rated"] and changed["games_rated"] == changed["games_played"]
    assert world.ratings() == rigged_ratings


def test_a_deleted_tournament_is_gone_at_once_and_then_leaves_nothing(world, either_way):
    for id in world.past.rigged:
        world.visitor.get(f"/tournaments/{id}/standings")
        world.admin.delete(f"/tournaments/{id}", 204)
        for path in (f"/tournaments/{id}", f"/tournaments/{id}/standings", f"/games/{id}-1/replay"):
            world.visitor.get(path, 404)
        world.admin.delete(f"/tournaments/{id}", 404)
    assert [each["id"] for each in world.visitor.get("/tournaments", bot="rocky")["items"]] == [
        world.past.honest
    ]
    assert world.records()[0][:4] == world.past.records[0][:4]
    assert sum(map(len, world.visitor.pages("/bots/rocky/games", limit=3))) == 4

    assert world.ratings() == world.past.ratings
    assert world.records() == world.past.records
    assert [world.mentions(id) for id in world.past.rigged] == [[], []]


def test_with_every_tournament_deleted_no_one_is_rated(world):
    for id in (world.past.honest, *world.past.rigged):
        world.admin.delete(f"/tournaments/{id}")
    assert world.ratings() == ([{}, {}, {}], [[], [], []])


def test_a_disabled_accounts_games_leave_the_ratings_even_if_its_bot_has_retired(world):
    pairs, trios = world.past.rigged
    world.users["mallory"].delete("/bots/thrower")
    before = world.ratings()
    world.admin.patch("/accounts/mallory", disabled=True)
    tallies, boards = world.ratings()
    assert {row["bot"]: row["games"] for row in boards[0]} == {"rocky": 6, "bandit": 6, "remy": 4}
    assert tallies[1] == {} and "disabled" in world.visitor.get(f"/tournaments/{trios}")["unrated_reason"]
    assert world.visitor.get(f"/tournaments/{pairs}")["games_rated"] == 2
    world.admin.patch(f"/tournaments/{pairs}", rated=False)
    assert world.ratings() == world.past.ratings

    world.admin.patch(f"/tournaments/{pairs}", rated=True)
    world.admin.patch("/accounts/mallory", disabled=False)
    assert world.ratings()[0] == before[0]


def test_games_that_are_in_play_when_an_account_is_deleted_leave_no_rating_or_note(world):
    thrower = world.store.bots.directory().named("thrower").id
    for id in world.past.rigged:
        world.admin.delete(f"/tournaments/{id}")
    id = world.users["mallory"].start(bots=["rocky", "thrower"], rounds=1)["id"]
    in_play = world.begin()
    world.admin.delete("/accounts/mallory")
    world.settle()
    world.finish(in_play)
    assert world.visitor.get(f"/tournaments/{id}")["status"] == "cancelled"
    assert world.visitor.get(f"/tournaments/{id}")["games_played"] == 2
    assert world.ratings() == world.past.ratings
    assert not world.redis.exists(*keys.bot_details(thrower))


def test_no_fit_sees_half_of_a_change_whenever_the_recount_is_killed_or_reversed(world, either_way):
    """Nothing but Redis remembers the work, so a backup between any two steps is what a kill would leave."""
    chance, (pairs, trios) = random.Random(1), world.past.rigged
    world.admin.patch(f"/tournaments/{trios}", rated=False)
    with_pairs = world.ratings()[0]
    whole = [with_pairs[0], world.past.ratings[0][0]]
    for change in [*(chance.random() < 0.5 for _ in range(8)), "delete"]:
        if change == "delete":
            world.admin.delete(f"/tournaments/{pairs}")
        else:
            world.admin.patch(f"/tournaments/{pairs}", rated=change)
        for _ in range(chance.randrange(1, 8)):
            world.store.recount.step()
            recount.apply_corrections(world.store.database)
            tally = world.store.database.numbers(keys.rated_tally(2))
            assert {name: count for name, count in tally.items() if count} in whole
    restore(world.store.database, world.backup(), may_replace=True)
    assert world.ratings() == world.past.ratings


def test_a_deleted_account_leaves_only_games_that_its_opponents_can_watch(world):
    mallory, ann, (pairs, _) = world.users["mallory"], world.users["ann"], world.past.rigged
    directory = world.store.bots.directory()
    bots = [directory.named("thrower"), directory.named("rocky")]
    tournaments.start_for_ladder(world.arena, TournamentOptions(rounds=1), bots, {})
    world.finish()
    mallory.patch("/bots/thrower", entry="owner")
    assert ann.start(rounds=1, seed=1)["skipped"][0]["bot"] == "thrower"
    world.visitor.get(f"/tournaments/{pairs}/standings")

    ann.delete("/accounts/mallory", 403)
    mallory.delete("/accounts/Mallory", 204)
    mallory.get("/me", 401)
    world.visitor.get("/bots/thrower", 404)
    assert (
        world.admin.names("/accounts") == ["ann", "bob"]
        and world.visitor.names("/bots", status="retired") == []
    )
    rows = world.visitor.get(f"/tournaments/{pairs}/standings")["items"]
    assert ("(deleted 4)", "(deleted 3)") in [(row["bot"], row["owner"]) for row in rows]
    game = ann.get(f"/tournaments/{pairs}/games", bot="rocky")["items"]
    game = next(each for each in game if "(deleted 4)" in [player["bot"] for player in each["players"]])
    replay = ann.send("GET", f"/games/{game['id']}/replay").text
    assert "rocky thinks" in replay and "thrower" not in replay and not game["rated"]
    for page in (f"/games/{game['id']}", f"/tournaments/{pairs}", "/bots/rocky", "/", "/tournaments"):
        shown = world.visitor.http.get(page)
        assert shown.status_code == 200 and "thrower" not in shown.text and "/bots/%28" not in shown.text
    assert world.visitor.http.get(f"/tournaments/{pairs}?bot=(deleted 4)").status_code == 200

    assert "thrower" not in str(world.ratings())
    assert world.mentions("thrower") == world.mentions("mallory") == []


def test_a_deleted_accounts_names_are_free_but_its_ids_are_never_given_again(world):
    world.admin.delete("/accounts/mallory")
    world.admin.send("POST", "/contest/roster", data=b"id,name\ns1,Sample One\n")
    world.admin.post("/accounts", name="mallory")
    assert [account.id for account in world.store.accounts.all()] == [1, 2, 4, 5]
    again = world.store.bots.create(
        accounts.find(world.arena, "mallory"), "thrower", {"hosting": AtUrl("")}, None
    )
    assert (again.id, again.version) == (5, 1)

    team = world.store.accounts.get(4).name
    assert "team" in world.admin.delete(f"/accounts/{team}", 409)["detail"]
    assert "alias" in world.admin.patch(f"/accounts/{team}", 409, name="other")["detail"]
    world.admin.delete("/accounts/admin", 409)


def test_the_admin_renames_a_bot_an_account_and_a_tournament_everywhere(world):
    admin, mallory, (pairs, _) = world.admin, world.users["mallory"], world.past.rigged
    other_process = open_arena(world.arena.settings.redis_url)
    other_process.get(f"/tournaments/{pairs}/standings")
    before = world.ratings()[0]
    mallory.patch("/bots/thrower", 403, name="tidy")
    admin.patch("/bots/thrower", 409, name="ROCKY")
    admin.patch("/bots/thrower", 422, name="tidy", max_games=1)
    for taken in ("Ann", "admin"):
        admin.patch("/accounts/mallory", 409, name=taken)

    assert admin.patch("/bots/thrower", name="tidy")["name"] == "tidy"
    assert admin.patch("/accounts/mallory", name="mal")["name"] == "mal"
    assert admin.patch(f"/tournaments/{pairs}", name=" Friday ")["name"] == "Friday"
    shown = other_process.get(f"/tournaments/{pairs}")
    assert (shown["name"], shown["owner"], shown["bots"][2]) == ("Friday", "mal", "tidy")
    rows = other_process.get(f"/tournaments/{pairs}/standings")["items"]
    assert ("tidy", "mal") in [(row["bot"], row["owner"]) for row in rows]
    other_process.get("/bots/thrower", 404)
    assert [bot["name"] for bot in mallory.get("/me")["bots"]] == ["tidy"]
    assert world.ratings()[0] == before and world.mentions("mallory") == []


def test_only_the_admin_moderates_and_only_a_tournament_that_has_ended(world):
    mallory, path = world.users["mallory"], f"/tournaments/{world.past.rigged[0]}"
    mallory.patch(path, 403, rated=False)
    mallory.delete(path, 403)
    running = f"/tournaments/{mallory.start(bots=RIGGED[:2], rounds=1, seed=1)['id']}"
    assert "cancel it first" in world.admin.delete(running, 409)["detail"]
    world.admin.patch(running, 409, rated=False)
    world.finish()
    assert "seed was chosen" in world.admin.patch(running, 409, rated=True)["detail"]
    world.admin.patch(running, 422, name="  ")


def test_a_tournament_that_is_started_as_its_owner_is_moderated_follows_that(pair, visitor, admin):
    as_admitted = accounts.authenticate(visitor.arena, visitor.sign_up("mallory").key)

    def start():
        return tournaments.start(visitor.arena, as_admitted, TournamentOptions())

    admin.patch("/accounts/mallory", name="mal")
    assert visitor.get(f"/tournaments/{start().id}")["owner"] == "mal"
    admin.patch("/accounts/mal", disabled=True)
    with pytest.raises(Forbidden):
        start()
    admin.delete("/accounts/mal", 204)
    with pytest.raises(NotFound):
        start()
