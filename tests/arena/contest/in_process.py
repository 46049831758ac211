"""A class whose contest runs in the test's own process. Stand-ins play in place of the hand-ins' code."""

import asyncio
import time
from itertools import count

from arena.contest.core.hand_ins import HandInCheck
from arena.contest.service import checks, people
from arena.core.model import BuiltIn, rfc3339
from arena.store.sandboxes import SandboxReport
from sdk import Reply
from sdk.api_replies.uploads import Runtimes
from sdk.referee.game import play_game
from sdk.transports.in_process import Alarm, InProcessPlayer
from tests.arena.people.rosters import groups
from tests.uploads import FIRST, zip_of
from workers.play.built_in import BuiltInPlayer
from workers.play.claims import GameClaims
from workers.play.game import EndedGame, Lease


def announce_worker(arena):
    """Let the arena believe that it has a worker with a sandbox."""
    arena.store.open()
    arena.store.database.run("heartbeat", "test", 600, 0, "")
    arena.store.sandboxes.announce("test", SandboxReport(Runtimes("3.12", {}, {})))


def finish_games(arena, player_at):
    """Play every queued game, and say whether there was any. `player_at` is given a game and a seat."""
    claims, ended, has_played = GameClaims(arena, Lease()), [], False
    while (chosen_games := claims.step(ended, room=64, loaded=())) is not None:
        ended = []
        for chosen in chosen_games:
            outcome = asyncio.run(play_game(chosen.setup, [player_at(chosen, seat) for seat in (0, 1)]))
            ended.append(EndedGame(chosen, time.time(), time.time(), outcome))
            has_played = True
    claims.close([])
    for active in arena.store.queue.read().tournaments:
        arena.store.tournaments.close(active.tournament.id)
    return has_played


class InProcessClass:
    def __init__(self, admin, **group_of):
        self.admin, self.arena, self.users = admin, admin.arena, {}
        announce_worker(self.arena)
        self.regroup(**group_of)

    def regroup(self, **group_of):
        imported = self.admin.send("POST", "/contest/roster?team_column=group", data=groups(**group_of)).json
        self.users |= {one["id"]: self.admin.with_key(one["key"]) for one in imported["people"] if one["key"]}

    def team(self, id):
        return people.find_team(self.arena, id)

    def stage(self, name, in_s=3600, **limits):
        return self.admin.post("/contest/stages", name=name, deadline=rfc3339(time.time() + in_s), **limits)

    def close(self, name):
        """Move a deadline to this moment, with all that has been done so far before it."""
        time.sleep(0.002)  # A deadline is sent in whole milliseconds.
        self.stage(name, in_s=0)

    def send(self, id, user=None, expect=202, source=FIRST, **query):
        options = {"data": zip_of({"bot.py": source}), "query_string": query}
        return (user or self.users[id]).send("POST", "/contest/hand-ins", expect, **options).json

    def hand_in(self, id, user=None, **query):
        """Hand in, and let it pass."""
        receipt = self.send(id, user, **query)
        stored = checks.begin(self.arena, self.team(id).account, receipt["id"])
        checks.settle(self.arena, stored, HandInCheck(limits=stored.limits), built=None)
        return receipt

    def play(self, name, **settings):
        self.admin.post(f"/contest/stages/{name}/play", **{"games": 2} | settings)
        self.finish_games()
        return self.admin.get(f"/contest/stages/{name}/table")

    def finish_games(self, forfeiting_seat=None):
        """Play every queued game. Each seat's notes name it."""
        finish_games(
            self.arena, lambda chosen, seat: None if seat == forfeiting_seat else self.player(chosen, seat)
        )

    def player(self, chosen, seat):
        hosting = chosen.bots[seat].hosting
        return BuiltInPlayer(hosting.name) if isinstance(hosting, BuiltIn) else _player(seat)

    def grades(self, name):
        return {row["id"]: row for row in self.admin.get(f"/contest/stages/{name}/grades")["items"]}

    def log(self):
        return self.admin.get("/contest/log", limit=100)["items"]

    def games_queued(self):
        return sum(active.left for active in self.arena.store.queue.read().tournaments)


def _player(seat):
    def decide(decision):
        return Reply(decision.legal_actions[0], note=f"Seat {seat}.")

    return InProcessPlayer(decide, count(), Alarm())
