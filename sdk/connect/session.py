"""Keeps a bot on an arena: registers its code, plays its games, and moves on to new versions."""

import asyncio
from contextlib import suppress
from typing import Any

from sdk.authoring.loading import LoadError
from sdk.client import ArenaClient, ArenaError, RegisteredBot
from sdk.client.api import bot_if_any
from sdk.connect.code import BotCode
from sdk.connect.seats import SeatProcesses
from sdk.connect.version import POLL_EVERY_S, SessionReport, VersionInPlay, in_thread
from sdk.local.processes import MAX_PROCESSES
from sdk.protocol.wire import DEFAULT_MAX_GAMES, fault_label
from sdk.transports.process.child import BotStreams

_LOOK_EVERY_S = 0.5


class ConnectSession:
    """One run of `panda connect`. `settings` are those of `ArenaClient.connect_bot`."""

    def __init__(
        self,
        client: ArenaClient,
        name: str,
        code: BotCode,
        settings: dict[str, Any],
        reloads: bool,
        streams: BotStreams,
        report: SessionReport,
    ) -> None:
        self._client, self._name, self._code, self._settings = client, name, code, settings
        self._reloads, self._streams, self._report = reloads, streams, report
        self._version: VersionInPlay | None = None
        self._has_played = self._is_stopping = self._is_second_try = False

    async def run(self) -> None:
        """Play until `finish` is called. Raises ArenaError, or LoadError."""
        await in_thread(self._client.me)  # A missing key is reported before the bot is loaded.
        while not self._is_stopping:
            try:
                await self._play_version()
            except LoadError as error:
                if not (self._reloads and self._has_played):
                    raise
                self._report.say(f"{error}\nThe bot is down until you have mended that.")
                while not self._code.edited_file():
                    await asyncio.sleep(_LOOK_EVERY_S)
            except ArenaError as error:
                if not (self._has_played and error.is_temporary) or error.status == 429:
                    raise
                self._report.say(f"{error.detail} Trying again.")
                await asyncio.sleep(POLL_EVERY_S)

    def finish(self) -> bool:
        """Take no new games, and end after those in play. Gives False if there is nothing to wait for."""
        self._is_stopping = True
        if self._version:
            self._version.link.drain()
        return self._version is not None

    async def _play_version(self) -> None:
        before = await in_thread(lambda: bot_if_any(self._client, self._name))
        is_connected = before is not None and before.hosting == "connected"
        count = min(before.max_games, MAX_PROCESSES) if before and is_connected else DEFAULT_MAX_GAMES
        settings = {"max_games": count} | self._settings
        launch = await self._code.build(self._streams)
        async with SeatProcesses(
            self._code, launch, self._streams, settings["max_games"], self._renew
        ) as seats:
            trial = await seats.start()
            # An edit during loading may have been loaded. Try only once more: some files never rest.
            self._is_second_try = not self._is_second_try and self._code.edited_file() is not None
            if self._is_second_try:
                return
            if trial.fault:
                what = f"{fault_label(trial.fault)}: {trial.detail}"
                self._report.say(f"The bot failed a trial decision, {what}")
            bot = await in_thread(lambda: self._register(before, settings))
            self._settings, self._has_played = {}, True
            is_new = before is None or before.version != bot.version
            self._version = VersionInPlay(self._client, bot, is_new, seats, self._report)
            try:
                await self._version.play(self._watch_files())
            finally:
                self._version = None

    def _register(self, before: RegisteredBot | None, settings: dict[str, Any]) -> RegisteredBot:
        """Write only if something is new, so that the same code can connect again to a frozen arena."""
        wanted = {"hosting": "connected", "code_digest": self._code.digest} | settings
        wanted.pop("label", None)
        is_the_same = before and all(getattr(before, key) == wanted[key] for key in wanted)
        if before and is_the_same and before.status != "retired":
            return before
        return self._client.connect_bot(self._name, self._code.digest, **settings)

    def _renew(self) -> None:
        if self._version and not self._version.link.is_draining:
            self._report.say("A process has ended, and the bot's files have changed: a new version follows.")
            self._version.link.drain()

    async def _watch_files(self) -> None:
        has_told = False
        while self._version and not self._version.link.is_draining:
            await asyncio.sleep(max(_LOOK_EVERY_S, 50 * self._code.look_s))
            if not (edited := self._code.edited_file()):
                has_told = False
            elif self._reloads and not await in_thread(self._is_frozen):
                self._report.say(f"{edited!r} has changed: reloading once the games in play have ended.")
                self._version.link.drain()
            elif not has_told:
                has_told = True
                advice = "the arena is frozen" if self._reloads else "start again, or use --reload"
                self._report.say(f"{edited!r} has changed, but the code as it was plays on: {advice}.")

    def _is_frozen(self) -> bool:
        with suppress(ArenaError):
            return self._client.freeze_status().frozen and not self._client.me().admin
        return False
