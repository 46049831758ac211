"""Claiming, recording and handing back, against a real Redis."""

import os
from dataclasses import replace

import pytest
from redis import ResponseError

from arena.core.errors import CannotStart, Conflict, Unavailable
from arena.core.model import ADMIN, AtUrl, TournamentOptions
from arena.core.queue import PlayedGame
from arena.core.settings import Settings
from arena.service import games, tournaments
from arena.service.context import Arena
from arena.store import keys, recording
from arena.store.database import FORMAT
from sdk.referee.player import Answer
from tests import redis_contents
from tests.sdk.referee.scripted import Scripted, play
from workers.play.dispatch import choose


@pytest.fixture
def arena(redis_url):
    arena = Arena(Settings(redis_url=redis_url))
    for name in ("rocky", "bandit"):
        arena.store.bots.create(ADMIN, name, {"hosting": AtUrl("http://bot.invalid"), "max_games": 2}, None)
    for heat in ("one", "two"):
        arena.store.queue.open_lease(heat)
    return arena


@pytest.fixture
def store(arena):
    tournaments.start(arena, ADMIN, TournamentOptions(rounds=50))
    return arena.store


def chosen(store, room=1):
    board = store.queue.read()
    return board, choose(board, room, store.queue.unbegun, "heat", 100)


def claim(store, heat, room=1):
    board, picks = chosen(store, room)
    return store.queue.claim(heat, board, picks, board.tournaments)


def played(pick, script=None):
    return PlayedGame(pick, 1, 2, play(Scripted(script), Scripted(), setup=pick.setup))


def contents(store):
    return redis_contents.contents(store.database.redis, with_serials=True)


def test_of_two_heats_that_choose_alike_only_one_gets_the_game(store):
    board, picks = chosen(store)
    assert store.queue.claim("one", board, picks, []) == picks
    assert store.queue.claim("two", board, picks, []) == []


def test_seats_are_counted_again_as_they_are_taken(store):
    board, [pick] = chosen(store)
    assert len(claim(store, "one", room=2)) == 2
    later = replace(pick, number=50)
    assert store.queue.claim("two", board, [later], []) == []


def test_a_choice_made_before_a_bot_changed_is_refused(store):
    board, picks = chosen(store)
    store.bots.update(1, {"retired": True})
    assert store.queue.claim("one", board, picks, []) == []


def test_recording_twice_changes_nothing(store):
    [pick] = claim(store, "one")
    assert store.recorder.record("one", played(pick))
    once = contents(store)
    assert not store.recorder.record("one", played(pick))
    assert contents(store) == once
    assert not store.queue.read().in_play


def test_a_heat_that_lost_its_lease_records_and_claims_nothing(store):
    [pick] = claim(store, "one")
    store.queue.end_lease("one")
    [again] = claim(store, "two")
    assert again.id == pick.id
    before = contents(store)
    assert not store.recorder.record("one", played(pick))
    assert not store.queue.renew_lease("one")
    assert claim(store, "one") == []
    assert contents(store) == before


def test_a_cancelled_tournaments_lost_games_are_not_begun_again(store):
    [pick] = claim(store, "one")
    store.tournaments.cancel(pick.active.tournament.id)
    store.queue.end_lease("one")
    assert claim(store, "two") == []
    store.tournaments.close(pick.active.tournament.id)
    assert store.queue.read().tournaments == []


def test_a_stored_game_gives_back_every_move(arena, store):
    [pick] = claim(store, "one")
    game = played(pick, {2: {"note": "héllo\n<b>"}, 3: Answer(b"{}", 7), 4: {"ms": 950}})
    store.recorder.record("one", game)
    replay = games.replay(arena, pick.id)
    assert (replay.actions, replay.result) == (game.outcome.moves, game.outcome.result)


def test_a_game_counts_for_the_version_that_began_it(store):
    [pick] = claim(store, "one")
    store.bots.update(1, {}, new_version=True)
    store.recorder.record("one", played(pick))
    store.ratings.refit(2)
    assert store.ratings.newest_rows(2).keys() == {(1, 1), (2, 1)}


def test_a_bots_oldest_notes_and_faults_go_first(arena, store, monkeypatch):
    monkeypatch.setattr(recording, "NOTE_BYTES_PER_BOT", 300)
    monkeypatch.setattr(recording, "FAULTS_PER_BOT", 3)
    ids = []
    while len(ids) < 5:
        [pick] = claim(store, "one")
        script = {1: {"note": os.urandom(100).hex()}, 2: Answer(b"{}", 1)} if pick.bots[0].id == 1 else {}
        store.recorder.record("one", played(pick, script))
        ids += [pick.id] if script else []
    assert [bool(store.games.notes(id, [1])) for id in ids] == [False, False, False, True, True]
    assert [fault.game for fault in store.games.faults(1)] == ids[:-4:-1]


def test_a_store_of_a_newer_format_is_refused(store):
    store.database.redis.set(keys.FORMAT, FORMAT + 1)
    with pytest.raises(CannotStart, match=rf"format {FORMAT + 1}.*Upgrade"):
        store.database.check()


def test_a_game_that_cannot_be_written_whole_changes_nothing(store):
    [pick] = claim(store, "one")
    game, redis = played(pick, {1: {"note": "Hello."}, 2: Answer(b"{}", 7)}), store.database.redis
    before, dumps = contents(store), {key: redis.dump(key) for key in redis.scan_iter()}
    store.recorder.record("one", game)
    after = contents(store)
    written = [key for key in after if after[key] != before.get(key)]
    assert len(written) > 15
    for spoiled in written:
        redis.flushall()
        for key, dump in dumps.items():
            redis.restore(key, 0, dump)
        redis.set(spoiled, "of the wrong type")
        unchanged = contents(store)
        with pytest.raises(ResponseError):
            store.recorder.record("one", game)
        assert contents(store) == unchanged, spoiled


def test_a_tally_that_holds_no_number_changes_nothing_either(store):
    [pick] = claim(store, "one")
    store.database.redis.hset(keys.METRICS, "games", "many")
    before = contents(store)
    with pytest.raises(ResponseError, match="not a whole number"):
        store.recorder.record("one", played(pick))
    assert contents(store) == before


def test_nothing_is_written_while_the_store_is_held(store):
    [pick] = claim(store, "one")
    id = pick.active.tournament.id
    store.database.redis.set(keys.HELD, "a backup")
    before = contents(store)
    for write in (
        lambda: claim(store, "two"),
        lambda: store.recorder.record("one", played(pick)),
        lambda: store.queue.count_crash(id, 0),
        lambda: store.queue.release("one", pick.id),
        lambda: store.queue.sweep(),
        lambda: store.health.mark(1, is_up=False),
        lambda: store.tournaments.add_waits({(id, 1): 5}),
        lambda: store.tournaments.withdraw(id, 1),
        lambda: store.tournaments.cancel(id),
        lambda: store.tournaments.close(id),
    ):
        with pytest.raises(Unavailable, match="being backed up"):
            write()
    assert contents(store) == before


def test_a_game_played_under_other_rules_is_not_retold_by_ours(arena, store, monkeypatch):
    monkeypatch.setattr(recording, "RULES_VERSION", 2)
    [pick] = claim(store, "one")
    store.recorder.record("one", played(pick))
    with pytest.raises(Conflict, match="version 2 of the rules"):
        games.replay(arena, pick.id)
