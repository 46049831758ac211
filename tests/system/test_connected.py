"""Connected bots on a real arena: playing, leaving and misbehaving."""

import json
import re
import socket
from contextlib import closing, suppress
from pathlib import Path
from typing import get_args

import pytest

from sdk.protocol.socket_frames import MAX_FRAME_BYTES, ArenaFrame, BotFrame, ByeReason
from tests.arena_process import User
from tests.waiting import wait_until

NO_TIME = {"timeout_ms": 300, "reserve_ms": 0}
DRAIN = '{"type": "drain"}'


@pytest.fixture
def system(shared_system):
    return shared_system


@pytest.fixture
def user(system):
    return system.admin.sign_up(system.name())


def status(system, bot):
    return system.admin.get(f"/bots/{bot.name}")["status"]


def faults(system, bot):
    return [fault["fault"] for fault in system.admin.everything(f"/bots/{bot.name}/faults")]


def bye(bot):
    return wait_until(lambda: bot.said("bye"))[0]["reason"]


def waiting_game(system, bot, **settings):
    """Start a tournament, and wait until the bot, which should have one seat, is sitting on a request."""
    bot.is_silent = True
    id = system.start([bot.name, *system.bots(1)], **{"rounds": 1} | settings)
    wait_until(lambda: bot.held)
    return id


def start_api(system, commands, port):
    api = commands.run("arena", "api", "--port", port, ARENA_REDIS_URL=system.redis.url)
    api.admin()
    return api


def test_connected_bots_play_the_same_games_as_at_a_url_through_any_api(system, laptops, user, commands):
    names = system.bots(3, owner=user)
    at_urls = system.results(system.start(names, seed=7, rounds=1))[1]
    elsewhere = User(start_api(system, commands, 0).admin().url, user.key)
    bots = []
    for name, api in zip(names, (user, elsewhere), strict=False):
        assert user.call("PATCH", f"/bots/{name}", {"hosting": "connected"})["status"] == "down"
        bots.append(laptops.connect(api, name))
        assert status(system, bots[-1]) == "active"
    id = system.start(names, seed=7, rounds=1)
    games = system.results(id)[1]
    assert [result for _, result in games.values()] == [at_urls[number][1] for number in games]
    for bot in bots:
        assert len(set(bot.asked)) == len(bot.asked)
        played = {game["id"]: game["result"]["scores"] for game in user.everything(f"/bots/{bot.name}/games")}
        ended = bot.said("game_ended")
        assert len(ended) == 4
        assert all(played[frame["game"]] == frame["scores"] for frame in ended)


def test_a_check_reaches_a_connected_bot_and_does_not_wait_for_one_that_is_down(system, laptops, user):
    bot = laptops.register(user, system.name())
    assert [finding["ok"] for finding in user.post(f"/bots/{bot.name}/check")["checks"]] == [True] * 8
    bot.drop()
    wait_until(lambda: status(system, bot) == "down")
    [finding] = user.post(f"/bots/{bot.name}/check")["checks"]
    assert "not connected" in finding["detail"]
    assert finding["latency_ms"] < 10_000


def test_only_the_owner_connects_and_only_the_registered_code(system, user):
    name, [at_url] = system.name(), system.bots(1, owner=user)
    user.post("/bots", name=name, hosting="connected", code_digest="a")
    path = f"/bots/{name}/connect"
    User(user.url).get(path, expect=401)
    for other in (system.admin, system.admin.sign_up(system.name())):
        assert "owner" in other.get(path, expect=403, code_digest="a")["detail"]
    assert "code_digest" in user.get(path, expect=409, code_digest="b")["detail"]
    user.get(path, expect=409)
    user.get(path, expect=422, code_digest="a", resume="nonsense")
    assert "Upgrade" in user.get(path, expect=400, code_digest="a")["detail"]
    assert "not a connected bot" in user.get(f"/bots/{at_url}/connect", expect=409)["detail"]


def test_a_connection_ends_when_it_is_replaced_or_its_key_is(system, laptops, user, commands):
    elsewhere = User(start_api(system, commands, 0).admin().url, user.key)
    first = laptops.register(user, system.name())
    second = laptops.connect(elsewhere, first.name)
    assert bye(first) == "replaced"
    assert bye(laptops.connect(user, first.name, **first.query)) == "replaced", "Resuming pushes no one out."
    assert (status(system, second), second.said("bye")) == ("active", [])

    renewed = User(user.url, user.post("/me/key")["key"])
    assert bye(second) == "revoked"
    wait_until(lambda: status(system, second) == "down")
    third = laptops.connect(renewed, first.name)
    system.admin.call("PATCH", f"/accounts/{renewed.get('/me')['name']}", {"disabled": True})
    assert bye(third) == "revoked"


def test_a_short_drop_is_no_fault_but_leaving_is_a_forfeit(system, laptops, user):
    bot = laptops.register(user, system.name(), max_games=1)
    id = waiting_game(system, bot, timeout_ms=30_000)
    bot.drop()
    wait_until(lambda: status(system, bot) == "down")
    assert system.admin.get(f"/tournaments/{id}")["waiting"][0].startswith(f"{bot.name} is down.")
    bot.is_silent, bot.reconnects = False, True
    assert system.admin.finish(id)["games_played"] == 2
    assert bot.asked[0] == bot.asked[1]
    assert faults(system, bot) == []

    bot.held.clear()
    id = waiting_game(system, bot, grace_s=1, **NO_TIME)
    bot.drop()
    assert system.admin.finish(id)["withdrawn"] == [bot.name]
    assert faults(system, bot)[:2] == ["unreachable"] * 2
    [played] = [game for game in system.games(id) if not game["unplayed"]]
    assert [played["players"][seat]["bot"] for seat in played["result"]["forfeits"]] == [bot.name]
    assert "played again" not in system.its_worker.output


def test_no_amount_of_reconnecting_stops_a_silent_bots_clock(system, laptops):
    bot = laptops.register(system.admin, system.name(), max_games=1)
    waiting_game(system, bot, **NO_TIME)

    def drop_again():
        if bot.websocket:
            bot.drop(reconnects=True)
        return len(faults(system, bot)) >= 3

    wait_until(drop_again, seconds=20, every=0.02)
    assert len(bot.said("hello")) > 3
    assert "played again" not in system.its_worker.output


def test_draining_finishes_the_games_in_play_and_takes_no_more(system, laptops, user):
    bot = laptops.register(user, system.name(), max_games=1)
    id = waiting_game(system, bot, timeout_ms=30_000)
    bot.send(DRAIN)
    wait_until(lambda: status(system, bot) == "down")
    assert not bot.said("bye")
    bot.let_go()
    assert bye(bot) == "drained"
    assert (system.admin.played(id), len(bot.said("game_ended")), faults(system, bot)) == (1, 1, [])


def test_a_game_counts_only_for_the_version_whose_code_played_it(system, laptops, user):
    old = laptops.register(user, system.name(), max_games=1, code_digest="old")
    id = waiting_game(system, old, timeout_ms=30_000, rounds=2)
    user.call("PATCH", f"/bots/{old.name}", {"code_digest": "new"})
    old.let_go()
    assert bye(old) == "changed"
    assert system.admin.played(id) == 1
    new = laptops.connect(user, old.name, code_digest="new")
    system.admin.finish(id)
    for version, bot, games in ((1, old, 1), (2, new, 3)):
        counted = {game["id"] for game in user.everything(f"/bots/{bot.name}/games", version=version)}
        assert (counted, len(counted)) == ({frame["game"] for frame in bot.said("game_ended")}, games)

    # Nor is newer code asked to finish an older version's game.
    id = waiting_game(system, new, **NO_TIME)
    user.call("PATCH", f"/bots/{old.name}", {"code_digest": "newest"})
    newest = laptops.connect(user, old.name, code_digest="newest")
    system.admin.finish(id)
    first, second = sorted(system.games(id), key=lambda game: game["started_at"])
    assert (len(first["result"]["forfeits"]), second["result"]["forfeits"]) == (1, [])
    assert [frame["game"] for frame in newest.said("game_ended")] == [second["id"]]


def test_frames_have_limits(system, laptops, user):
    late_reply = '{"type": "reply", "id": "none", "reply": {}}'
    for frames, reason in [
        ([late_reply] * 1000, "too_fast"),
        (["roll"], "bad_frame"),
        (['{"type": "reply", "id": "x", "fault": "mine"}'], "bad_frame"),
        (['{"type": "reply", "id": "x", "reply": ' + "[" * 60_000], "bad_frame"),
    ]:
        bot = laptops.register(user, system.name())
        bot.send(*frames)
        assert bye(bot) == reason

    async def flood_with_pings(websocket):
        with suppress(ConnectionError):
            for _ in range(1000):
                await websocket.ping()

    bot = laptops.register(user, system.name())
    laptops.run(flood_with_pings(bot.websocket))
    assert bye(bot) == "too_fast"

    bot = laptops.register(user, system.name())
    bot.send(late_reply.ljust(MAX_FRAME_BYTES), DRAIN)
    assert bye(bot) == "drained"
    bot = laptops.register(user, system.name())
    bot.reconnects, websocket = False, bot.websocket
    bot.send(late_reply.ljust(MAX_FRAME_BYTES + 1))
    assert wait_until(lambda: websocket.close_code) == 1009
    wait_until(lambda: status(system, bot) == "down")


def test_a_client_that_never_reads_costs_only_its_own_seat(system, laptops, user):
    deaf = system.name()
    user.post("/bots", name=deaf, hosting="connected")
    good = laptops.register(user, system.name())
    with closing(socket.socket()) as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        client.connect(("127.0.0.1", int(user.url.rpartition(":")[2])))
        client.sendall(
            f"GET /api/v1/bots/{deaf}/connect HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n"
            "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {'A' * 22}==\r\nAuthorization: Bearer {user.key}\r\n\r\n".encode()
        )
        wait_until(lambda: user.get(f"/bots/{deaf}")["status"] == "active")
        id = system.start([deaf, good.name], rounds=1, timeout_ms=1000, reserve_ms=0)
        system.admin.finish(id)
    rows = system.admin.standings(id)
    assert (rows[deaf]["forfeits"], rows[good.name]["faults"]) == (2, 0)
    assert "played again" not in system.its_worker.output


def test_a_bot_may_own_up_to_a_fault(system, laptops, user):
    bot = laptops.register(user, system.name(), max_games=1)
    id = waiting_game(system, bot, timeout_ms=30_000)
    bot.is_silent = False
    bot.send(json.dumps({"type": "reply", "id": bot.asked[0], "fault": "unreachable", "detail": "x" * 5000}))
    system.admin.finish(id)
    [fault] = user.everything(f"/bots/{bot.name}/faults")
    assert (fault["fault"], len(fault["detail"]), fault["reply"]) == ("unreachable", 1000, "")
    assert bot.said("game_ended")[0]["faults"][0]["decision"] == 1


def test_the_manual_describes_every_frame():
    text = (Path(__file__).parents[2] / "docs/protocol.md").read_text(encoding="utf-8")
    section = text.partition("## A connected bot")[2].partition("\n## ")[0]
    frames = get_args(ArenaFrame | BotFrame)
    names = {name for frame in frames for name in (frame.__struct_config__.tag, *frame.__struct_fields__)}
    assert {*names, *ByeReason} <= set(re.findall(r"`(\w+)`", section))
