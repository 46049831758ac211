"""`ArenaClient`, which has a method for each route of the API."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from math import inf
from types import NoneType
from typing import Any, Literal, Self, TypedDict, TypeVar, Unpack
from urllib.parse import quote
from uuid import uuid4

from sdk.api_replies.accounts import Account, Freeze, Key, Me
from sdk.api_replies.bots import Check, FaultRecord, RegisteredBot, Version
from sdk.api_replies.games import Analysis, GameRecord
from sdk.api_replies.reviews import Review
from sdk.api_replies.tournaments import Leader, Standings, Tournament
from sdk.api_replies.uploads import SandboxInfo, Storage, Upload
from sdk.authoring.loading import LoadError
from sdk.client.address import DEFAULT_URL, arena_url
from sdk.client.connection import ApiConnection, ArenaError
from sdk.client.keys import saved_keys
from sdk.client.packing import PackedBot, pack_typed
from sdk.protocol.urls import with_scheme
from sdk.referee.replay import Replay, ReplayError

MAX_OUTAGE_S = 120

_FIRST_LOOK_S = 0.1
_LONGEST_LOOK_S = 1.0

Result = Literal["win", "draw", "loss", "fault"]
T = TypeVar("T")


class UploadSettings(TypedDict, total=False):
    """The optional fields that every bot has. The arena has their defaults and limits."""

    description: str
    max_games: int
    min_timeout_ms: int
    entry: Literal["anyone", "owner"]
    ladder: bool


class BotSettings(UploadSettings, total=False):
    """Those of a bot at a URL."""

    secret: str | None


class TournamentSettings(TypedDict, total=False):
    """A tournament's optional fields. The arena has their defaults and limits."""

    name: str
    table_size: int
    format: Literal["round_robin", "gauntlet", "sampled"]
    rounds: int
    timeout_ms: int
    reserve_ms: int
    grace_s: int
    seed: int | str
    duplicate: bool
    one_per_owner: bool
    rules: dict[str, Any]


class ArenaClient:
    """One arena, as one account. A call that fails raises ArenaError.

    `url` defaults to ARENA_URL, and then to an arena on this machine. `key` defaults to ARENA_KEY, and then
    to the one that `panda signup` or `panda login` kept; "" means none. Lists come as iterators, which fetch
    page after page. Give each thread a client of its own.

    Each method names its route, whose fields the arena's `/docs` describes. `settings` are those fields, as
    keywords. Results have the same fields, with times as datetimes. `msgspec.to_builtins` makes one plain.
    """

    def __init__(
        self, url: str | None = None, key: str | None = None, *, timeout_s: float = 60, retries: int = 3
    ) -> None:
        url = arena_url(url or os.environ.get("ARENA_URL", "").strip() or DEFAULT_URL)
        if key is None:
            key = os.environ.get("ARENA_KEY", "").strip() or next((one.key for one in saved_keys(url)), "")
        self._arena = ApiConnection(url, key.strip(), timeout_s, retries)

    @property
    def url(self) -> str:
        return self._arena.url

    @property
    def key(self) -> str:
        return self._arena.key

    def close(self) -> None:
        """Closes the connection, as the end of a `with` does."""
        self._arena.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Accounts

    def sign_up(self, name: str, invite: str | None = None) -> Key:
        """Makes an account, which this client then acts as. The key is not saved.

        `invite` is the code, if the arena asks for one. `POST /accounts`
        """
        return self._adopt(self._arena.write(Key, "POST", "/accounts", _given(name=name, invite=invite)))

    def me(self) -> Me:
        """Gives your account and its bots. `GET /me`"""
        return self._arena.get(Me, "/me")

    def replace_key(self, account: str | None = None) -> Key:
        """Ends your key, and this client goes on with the new one. The admin may name another account.

        The new key is not saved: put it in ARENA_KEY, or in the keys file. `POST /me/key`, or `POST
        /accounts/{name}/key`
        """
        if account is None:
            return self._adopt(self._arena.write(Key, "POST", "/me/key"))
        return self._arena.write(Key, "POST", _path("accounts", account, "key"))

    def accounts(self) -> Iterator[Account]:
        """For the admin: lists every account. `GET /accounts`"""
        return self._arena.items(Account, "/accounts")

    def set_disabled(self, account: str, disabled: bool) -> Account:
        """For the admin: shuts an account and its bots out, or lets them back in. `PATCH /accounts/{name}`"""
        path = _path("accounts", account)
        return self._arena.write(Account, "PATCH", path, {"disabled": disabled}, is_repeatable=True)

    # Bots

    def submit(
        self,
        name: str,
        url: str,
        *,
        label: str | None = None,
        keep_version: bool = False,
        **settings: Unpack[BotSettings],
    ) -> RegisteredBot:
        """Registers a bot, or makes a new version of yours of this name. Unless it answers, nothing changes.

        `label` names the version that this makes.
        """
        if keep_version and label is not None:
            raise ValueError("`label` names a new version, and `keep_version` makes none. Leave one out.")
        url, bot = with_scheme(url), self._own_bot(name)
        if bot is None:
            return self.register_bot(name, url, label=label, **settings)
        has_moved = url != bot.url
        if not has_moved and "secret" not in settings:  # Otherwise the change itself is checked.
            self._require_answer(name)
        # A move makes a version by itself, in one step, but one with no label.
        if keep_version or (has_moved and label is None):
            return self.change_bot(name, url=url, keep_version=keep_version, **settings)
        self.change_bot(name, url=url, keep_version=True, **settings)
        return self.add_version(name, label)

    def register_bot(
        self, name: str, url: str, *, label: str | None = None, **settings: Unpack[BotSettings]
    ) -> RegisteredBot:
        """Registers a new bot, which must answer at `url`. `label` names its first version. `POST /bots`"""
        body = {"name": name, "url": with_scheme(url), **_given(label=label), **settings}
        return self._arena.write(RegisteredBot, "POST", "/bots", body)

    def connect_bot(
        self, name: str, code_digest: str | None, label: str | None = None, **settings: Unpack[BotSettings]
    ) -> RegisteredBot:
        """Registers a bot that will connect to the arena, or makes yours of this name one.

        A `code_digest` other than its last starts a new version, with this `label`.
        """
        body = {"hosting": "connected", "code_digest": code_digest, **_given(label=label), **settings}
        if self._own_bot(name) is None:
            return self._arena.write(RegisteredBot, "POST", "/bots", {"name": name, **body})
        return self._arena.write(RegisteredBot, "PATCH", _path("bots", name), body, is_repeatable=True)

    def change_bot(
        self,
        name: str,
        *,
        url: str | None = None,
        keep_version: bool = False,
        **settings: Unpack[BotSettings],
    ) -> RegisteredBot:
        """Changes a bot. A new `url` is checked, and starts a new version unless `keep_version`.

        `PATCH /bots/{name}`
        """
        body = {**_given(url=url and with_scheme(url)), "keep_version": keep_version, **settings}
        return self._arena.write(RegisteredBot, "PATCH", _path("bots", name), body, is_repeatable=True)

    def add_version(
        self, name: str, label: str | None = None, *, idempotency_key: str | None = None
    ) -> RegisteredBot:
        """Starts a new version, for new code at the same URL: only one, however often it is retried.

        `POST /bots/{name}/versions`
        """
        path, headers = _path("bots", name, "versions"), _idempotency_header(idempotency_key)
        return self._arena.write(
            RegisteredBot, "POST", path, _given(label=label), is_repeatable=True, headers=headers
        )

    def retire_bot(self, name: str) -> None:
        """Retires a bot, and withdraws it from its tournaments. Its games stay. `DELETE /bots/{name}`"""
        self._arena.write(NoneType, "DELETE", _path("bots", name), is_repeatable=True)

    def check_bot(self, name: str) -> Check:
        """Has the arena send your bot every kind of decision. `POST /bots/{name}/check`"""
        return self._arena.write(Check, "POST", _path("bots", name, "check"))

    def bot(self, name: str) -> RegisteredBot:
        """Gives a bot. Its `url` is None, except for its owner and the admin. `GET /bots/{name}`"""
        return self._arena.get(RegisteredBot, _path("bots", name))

    def bots(self, *, owner: str | None = None, status: str | None = None) -> Iterator[RegisteredBot]:
        """Lists bots, the oldest first. Retired ones are listed only if that is the `status`. `GET /bots`"""
        return self._arena.items(RegisteredBot, "/bots", owner=owner, status=status)

    def versions(self, name: str) -> Iterator[Version]:
        """Lists a bot's versions with their ratings, the newest first. `GET /bots/{name}/versions`"""
        return self._arena.items(Version, _path("bots", name, "versions"))

    def faults(
        self, name: str, *, game: str | None = None, version: int | None = None
    ) -> Iterator[FaultRecord]:
        """Lists your bot's faults, or a game's or a version's, the newest first. `GET /bots/{name}/faults`"""
        return self._arena.items(FaultRecord, _path("bots", name, "faults"), game=game, version=version)

    # Uploads

    def upload_bot(
        self,
        name: str,
        bot: str | os.PathLike[str] | PackedBot,
        *,
        label: str | None = None,
        idempotency_key: str | None = None,
        **settings: Unpack[UploadSettings],
    ) -> Upload:
        """Uploads the bot in a file, a folder or a zip, and gives the pending upload. See `wait_for_upload`.

        If it passes its check, it becomes a new bot, or the next version of yours of this name. Parameters
        may follow the path, as in `bot.py?draw=3`. `POST /bots/{name}/uploads`
        """
        try:
            packed = bot if isinstance(bot, PackedBot) else pack_typed(os.fspath(bot))
        except LoadError as error:
            raise ValueError(str(error)) from None
        content, headers = self._zip_within_limits(packed), _idempotency_header(idempotency_key)
        path = _path("bots", name, "uploads")
        return self._arena.send_zip(
            Upload, path, content, headers, bot=packed.bot_with_params, label=label, **settings
        )

    def wait_for_upload(
        self,
        id: str,
        *,
        timeout_s: float | None = None,
        on_progress: Callable[[Upload], object] | None = None,
    ) -> Upload:
        """Waits, as `wait` does, until an upload is no longer "pending". It gives it, passed or not."""
        upload = follow(
            lambda: self.upload(id), lambda seen: seen.status != "pending", timeout_s, on_progress
        )
        if upload.status == "pending":
            raise TimeoutError(f"The upload {id} is still waiting for its check.")
        return upload

    def upload(self, id: str) -> Upload:
        """Gives one of your uploads, with its outcome so far. `GET /uploads/{id}`"""
        return self._arena.get(Upload, _path("uploads", id))

    def uploads(self) -> Iterator[Upload]:
        """Lists your uploads, the newest first. `GET /uploads`"""
        return self._arena.items(Upload, "/uploads")

    def bot_uploads(self, name: str) -> Iterator[Upload]:
        """Lists the uploads of one of your bots, the newest first. `GET /bots/{name}/uploads`"""
        return self._arena.items(Upload, _path("bots", name, "uploads"))

    def download_version(self, name: str, version: int) -> bytes:
        """Gives a zip of an uploaded version's files. `GET /bots/{name}/versions/{version}/files`"""
        return self._arena.download_file(_path("bots", name, "versions", str(version), "files"))

    def sandbox(self) -> SandboxInfo:
        """Says whether the arena takes uploads, what they can use, and their limits. `GET /sandbox`"""
        return self._arena.get(SandboxInfo, "/sandbox")

    # Tournaments

    def start_tournament(
        self,
        bots: Iterable[str] | None = None,
        *,
        idempotency_key: str | None = None,
        **settings: Unpack[TournamentSettings],
    ) -> Tournament:
        """Starts a tournament: only one, however often the request is retried. See `wait`.

        Without `bots`, it has every bot that can play. `POST /tournaments`
        """
        if isinstance(bots, str):
            raise TypeError('`bots` is a list of names, as in ["rocky", "cautious"].')
        body = {**_given(bots=None if bots is None else list(bots)), **settings}
        headers = _idempotency_header(idempotency_key)
        return self._arena.write(
            Tournament, "POST", "/tournaments", body, is_repeatable=True, headers=headers
        )

    def wait(
        self,
        id: str,
        *,
        timeout_s: float | None = None,
        on_progress: Callable[[Tournament], object] | None = None,
    ) -> Tournament:
        """Waits until a tournament has finished, or has been cancelled and played out, and gives it.

        It looks at least once a second, passes each result to `on_progress`, and waits out an outage of up to
        two minutes. After `timeout_s` it raises TimeoutError, and the tournament goes on.
        """
        tournament = follow(
            lambda: self.tournament(id), lambda seen: seen.finished_at, timeout_s, on_progress
        )
        if not tournament.finished_at:
            played = f"{tournament.games_played} of {tournament.games_total} games"
            raise TimeoutError(f"The tournament {id} has played {played}, and goes on.")
        return tournament

    def cancel_tournament(self, id: str) -> Tournament:
        """Cancels your tournament. The games in play are played out. `POST /tournaments/{id}/cancel`"""
        return self._arena.write(Tournament, "POST", _path("tournaments", id, "cancel"), is_repeatable=True)

    def tournament(self, id: str) -> Tournament:
        """Gives a tournament, and how far it has got. `GET /tournaments/{id}`"""
        return self._arena.get(Tournament, _path("tournaments", id))

    def tournaments(
        self, *, status: str | None = None, ladder: bool = False, bot: str | None = None, q: str | None = None
    ) -> Iterator[Tournament]:
        """Lists people's tournaments or the `ladder`'s, the newest first.

        `q` is part of a tournament's name, its owner's or a bot's. `GET /tournaments`
        """
        return self._arena.items(
            Tournament, "/tournaments", status=status, ladder=str(ladder).lower(), bot=bot, q=q
        )

    def standings(self, id: str) -> Standings:
        """Gives a tournament's standings, live while it runs. `GET /tournaments/{id}/standings`"""
        return self._arena.get(Standings, _path("tournaments", id, "standings"))

    def standings_csv(self, id: str) -> str:
        """Gives a tournament's standings as the text of a CSV file."""
        return self._csv(_path("tournaments", id, "standings"))

    def leaderboard(self, table_size: int = 2) -> list[Leader]:
        """Gives the ratings at one size of table, the best first. `GET /leaderboard`"""
        return list(self._arena.items(Leader, "/leaderboard", table_size=table_size))

    def leaderboard_csv(self, table_size: int = 2) -> str:
        """Gives the leaderboard as the text of a CSV file."""
        return self._csv("/leaderboard", table_size=table_size)

    # Games

    def game(self, id: str) -> GameRecord:
        """Gives a finished game, without its moves. `GET /games/{id}`"""
        return self._arena.get(GameRecord, _path("games", id))

    def tournament_games(
        self, id: str, *, bot: str | None = None, result: Result | None = None
    ) -> Iterator[GameRecord]:
        """Lists a tournament's finished games, the newest first.

        Every `result` but "fault" needs a `bot`. `GET /tournaments/{id}/games`
        """
        return self._arena.items(GameRecord, _path("tournaments", id, "games"), bot=bot, result=result)

    def bot_games(
        self,
        name: str,
        *,
        opponent: str | None = None,
        result: Result | None = None,
        version: int | None = None,
    ) -> Iterator[GameRecord]:
        """Lists a bot's finished games, the newest first. `GET /bots/{name}/games`"""
        return self._arena.items(
            GameRecord, _path("bots", name, "games"), bot=opponent, result=result, version=version
        )

    def replay(self, game: str) -> Replay:
        """Gives a game's replay. Its `to_json()` gives the file. `GET /games/{id}/replay`"""
        return _replay(self._arena.download(_path("games", game, "replay")))

    def analysis(self, game: str, *, timeout_s: float | None = None) -> Analysis:
        """Has the arena work out a game's chances and mistakes, and waits for them as `wait` does.

        `POST /games/{id}/analysis`
        """
        path = _path("games", game, "analysis")
        analysis = follow(
            lambda: self._arena.write(Analysis, "POST", path, is_repeatable=True),
            lambda seen: seen.status != "pending",
            timeout_s,
        )
        if analysis.status == "pending":
            raise TimeoutError(f"The game {game} is still waiting for its analysis.")
        return analysis

    def review(self, name: str, version: int | None = None, *, timeout_s: float | None = None) -> Review:
        """Has the arena review the habits of your bot's version, and waits for that as `wait` does.

        `POST /bots/{name}/review`
        """
        path, body = _path("bots", name, "review"), _given(version=version)
        review = follow(
            lambda: self._arena.write(Review, "POST", path, body, is_repeatable=True),
            lambda seen: seen.status != "pending",
            timeout_s,
        )
        if review.status == "pending":
            raise TimeoutError(f"{name} is still waiting for its review.")
        return review

    def replays(self, id: str) -> Iterator[Replay]:
        """Yields a tournament's replays as they arrive, the oldest first. `GET /tournaments/{id}/replays`"""
        return map(_replay, self._arena.lines(_path("tournaments", id, "replays")))

    # Moderation and room

    def set_rated(self, id: str, rated: bool) -> Tournament:
        """For the admin: takes a tournament out of the ratings, or puts it back. `PATCH /tournaments/{id}`"""
        return self._arena.write(
            Tournament, "PATCH", _path("tournaments", id), {"rated": rated}, is_repeatable=True
        )

    def rename_tournament(self, id: str, name: str) -> Tournament:
        """For the admin. `PATCH /tournaments/{id}`"""
        return self._arena.write(
            Tournament, "PATCH", _path("tournaments", id), {"name": name}, is_repeatable=True
        )

    def rename_bot(self, bot: str, name: str) -> RegisteredBot:
        """For the admin. `PATCH /bots/{name}`"""
        return self._arena.write(RegisteredBot, "PATCH", _path("bots", bot), {"name": name})

    def rename_account(self, account: str, name: str) -> Account:
        """For the admin. `PATCH /accounts/{name}`"""
        return self._arena.write(Account, "PATCH", _path("accounts", account), {"name": name})

    def delete_tournament(self, id: str) -> None:
        """For the admin: deletes a tournament and its games for good. `DELETE /tournaments/{id}`"""
        self._arena.write(NoneType, "DELETE", _path("tournaments", id))

    def delete_account(self, account: str) -> None:
        """Deletes your account for good, or for the admin any. `DELETE /accounts/{name}`"""
        self._arena.write(NoneType, "DELETE", _path("accounts", account))

    def storage(self, account: str | None = None) -> Storage:
        """Says what room your files take. The admin may name an account. `GET /accounts/{name}/storage`"""
        return self._arena.get(Storage, _path("accounts", account or self.me().name, "storage"))

    def delete_files(self, bot: str, version: int | None = None) -> None:
        """Deletes for good the files of a version that no longer plays, or of all such.

        `DELETE /bots/{name}/versions/{version}/files`, or `DELETE /bots/{name}/files`
        """
        which = () if version is None else ("versions", str(version))
        self._arena.write(NoneType, "DELETE", _path("bots", bot, *which, "files"), is_repeatable=True)

    # Deadlines

    def freeze_status(self) -> Freeze:
        """Says whether the arena is frozen, or when it will be. `GET /freeze`"""
        return self._arena.get(Freeze, "/freeze")

    def freeze(self, reason: str | None = None, at: datetime | None = None) -> Freeze:
        """For the admin: refuses everyone else's writes, from now or from `at`, which needs a time zone.

        `POST /freeze`
        """
        body = _given(reason=reason, at=at and at.isoformat())
        return self._arena.write(Freeze, "POST", "/freeze", body, is_repeatable=True)

    def thaw(self) -> Freeze:
        """For the admin: ends the freeze, or if there is none calls the deadline off. `DELETE /freeze`"""
        return self._arena.write(Freeze, "DELETE", "/freeze", is_repeatable=True)

    def _adopt(self, key: Key) -> Key:
        self._arena.key = key.key
        return key

    def _own_bot(self, name: str) -> RegisteredBot | None:
        """Returns your bot of this name, if any. Even the admin must not submit over another's bot."""
        bot = bot_if_any(self, name)
        return bot if bot and bot.status != "retired" and bot.owner == self.me().name else None

    def _require_answer(self, name: str) -> None:
        """Raises ArenaError unless the bot answers its check's first decision, as it must to register."""
        if not (first := self.check_bot(name).checks[0]).ok:
            detail = f"The bot failed its check. {first.detail}"
            raise ArenaError(detail, 422, {"url": [detail]})

    def _zip_within_limits(self, bot: PackedBot) -> bytes:
        """Zips a bot. One that the arena would refuse as too large is refused before the wait to send it."""
        limits = self.sandbox()
        size, most, how = sum(bot.sizes.values()), limits.unpacked_bytes, "unpacked"
        if size <= most:
            if len(content := bot.zip()) <= limits.zip_bytes:
                return content
            size, most, how = len(content), limits.zip_bytes, "zipped"
        raise ArenaError(
            f"The files are {size / 1e6:,.1f} MB {how}, and this arena's limit is {most / 1e6:,.0f} MB. "
            f"The largest is {max(bot.sizes, key=bot.sizes.__getitem__)}.",
            413,
        )

    def _csv(self, path: str, /, **query: object) -> str:
        return self._arena.download(path, format="csv", **query).decode(errors="replace")


def bot_if_any(client: ArenaClient, name: str) -> RegisteredBot | None:
    try:
        return client.bot(name)
    except ArenaError as error:
        if error.status != 404:
            raise
        return None


def follow(
    look: Callable[[], T],
    has_ended: Callable[[T], object],
    timeout_s: float | None = None,
    on_progress: Callable[[T], object] | None = None,
) -> T:
    """Look at something until it has ended or the time is up, and give it as it was last seen."""
    deadline = time.monotonic() + (inf if timeout_s is None else timeout_s)
    seen, heard_at, pause_s = look(), time.monotonic(), _FIRST_LOOK_S
    while True:
        if on_progress:
            on_progress(seen)
        if has_ended(seen) or (left_s := deadline - time.monotonic()) <= 0:
            return seen
        time.sleep(min(pause_s, left_s))
        pause_s = min(1.5 * pause_s, _LONGEST_LOOK_S)
        try:
            seen, heard_at = look(), time.monotonic()
        except ArenaError as error:
            if not error.is_temporary or time.monotonic() - heard_at > MAX_OUTAGE_S:
                raise


def _path(*segments: str) -> str:
    for segment in segments:
        if "/" in segment or not segment.strip("."):  # A server would take it for another route.
            raise ArenaError(
                f"{segment!r} can't be a name. A name has only letters, digits, '-', '_' and '.', and starts"
                " with a letter or a digit."
            )
    return "".join(f"/{quote(segment, safe='', errors='replace')}" for segment in segments)


def _idempotency_header(key: str | None) -> dict[str, str]:
    return {"Idempotency-Key": quote(key or uuid4().hex)}


def _given(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def _replay(document: bytes) -> Replay:
    try:
        return Replay.from_json(document)
    except ReplayError as error:
        raise ArenaError(str(error), 200) from None
