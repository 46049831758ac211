"""A contest's arena inside the test's process, for commands and pages that need an address but no sandbox."""

import asyncio
import io
import threading
from contextlib import ExitStack, closing

import pytest
from msgspec import convert
from rq import Queue
from rq.serializers import JSONSerializer
from werkzeug.serving import make_server
from werkzeug.wsgi import get_input_stream

from arena.contest.core.hand_ins import HandInCheck
from arena.contest.core.similarity import BotProfile, Subject, code_digest
from arena.contest.service import checks, knockout, knockout_show
from arena.contest.service.context import store_of
from arena.core.model import BuiltIn, Uploaded
from arena.store import arrivals
from arena.store.jobs import SIMILARITY
from tests.arena.api.client import open_arena
from tests.arena.contest.class_bots import STRONG, player_of
from tests.arena.contest.in_process import announce_worker, finish_games
from tests.arena_process import ADMIN_KEY, User
from tests.redis_process import RedisProcess
from workers.jobs import similarity_job
from workers.play.built_in import BuiltInPlayer

SPARE_GAMES = 2
"""In each match of its knockouts."""


class ArenaInThreads(ExitStack):
    """It has no worker. While it `is_working`, it does the work that a request starts before it replies.

    Every hand-in passes its check unseen, and plays in this process, so it must be one Python file.
    """

    def __init__(self, uploads=1):
        super().__init__()
        self.redis_url = self.enter_context(closing(RedisProcess())).url
        visitor = open_arena(self.redis_url, uploads=uploads)
        self._app, self._arena = visitor.app, visitor.arena
        self._one_at_work, self.is_working = threading.Lock(), True
        announce_worker(self._arena)
        patch = self.enter_context(pytest.MonkeyPatch.context())
        patch.setattr(arrivals, "_NOTED_WITHIN_S", 0)
        for module in (knockout, knockout_show):
            patch.setattr(module, "SPARE_GAMES", SPARE_GAMES)
        self._server = self.enter_context(make_server("127.0.0.1", 0, self._reply, threaded=True))
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        self.callback(self._server.shutdown)

    def admin(self):
        return User(f"http://127.0.0.1:{self._server.port}", ADMIN_KEY)

    def work(self):
        with self._one_at_work:
            self._pass_hand_ins()
            self._make_profiles()
            while finish_games(self._arena, self._player):
                knockout.advance_all(self._arena)

    def _reply(self, environ, start_response):
        environ["wsgi.input"] = io.BytesIO(get_input_stream(environ).read())  # As the real server does.
        reply = self._app(environ, start_response)
        if environ["REQUEST_METHOD"] == "POST" and self.is_working:
            self.work()
        return reply

    def _pass_hand_ins(self):
        for waiting in store_of(self._arena).hand_ins.awaiting_check():
            hand_in = checks.begin(self._arena, waiting.team, waiting.id)
            plays_like = "cautious" if self._source(hand_in.files) == STRONG else None
            checks.settle(
                self._arena, hand_in, HandInCheck(limits=hand_in.limits, plays_like=plays_like), None
            )

    def _make_profiles(self):
        for job in Queue(SIMILARITY, self._arena.store.database.redis, serializer=JSONSerializer).jobs:
            subject = convert(*job.args, Subject)
            store_of(self._arena).profiles.put(subject, self._profile(subject))
            job.delete()

    def _profile(self, subject):
        if not isinstance(subject.bot, Uploaded):
            return similarity_job.make_profile(self._arena, subject)
        files = list(self._arena.store.files.read(subject.bot.sha256))
        choices = asyncio.run(similarity_job.choices_of(player_of(self._source(subject.bot)), subject.limits))
        return BotProfile(choices, code_digest(files), similarity_job.is_starter(files))

    def _player(self, chosen, seat):
        hosting = chosen.bots[seat].hosting
        return (
            BuiltInPlayer(hosting.name) if isinstance(hosting, BuiltIn) else player_of(self._source(hosting))
        )

    def _source(self, uploaded):
        [(_, content)] = self._arena.store.files.read(uploaded.sha256)
        return content.decode()
