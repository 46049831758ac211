"""Says what an account's uploaded files take, and deletes those of versions that no longer play."""

from arena.core.errors import Conflict, NotFound
from arena.core.model import StoredAccount, StoredBot, StoredVersion
from arena.service import bots
from arena.service.context import Arena
from arena.service.uploads import UploadSizes
from sdk.api_replies.uploads import Storage, StoredFiles


def of_account(arena: Arena, account: StoredAccount) -> Storage:
    sizes, playing = UploadSizes.of(arena.settings), _versions_in_tournaments(arena)
    own = bots.listed(arena, account.name) + bots.listed(arena, account.name, "retired")
    versions = [
        StoredFiles(bot.name, made.version, made.label, made.upload.size, _why_kept(bot, made, playing))
        for bot in own
        for made in arena.store.bots.versions(bot.id)
        if made.upload and not made.are_files_deleted
    ]
    return Storage(
        used_bytes=arena.store.files.used_bytes(account.id),
        limit_bytes=None if account.is_admin else sizes.account,
        arena_used_bytes=arena.store.files.used_bytes(),
        arena_limit_bytes=sizes.arena,
        versions=versions,
    )


def delete_files(arena: Arena, bot: StoredBot, version: int | None = None) -> None:
    """Delete the files of one version of a bot, or of all its versions that no longer play."""

    def choose(bot: StoredBot, versions: list[StoredVersion]) -> list[int]:
        playing = _versions_in_tournaments(arena)
        if version is None:
            return [made.version for made in versions if not _why_kept(bot, made, playing)]
        made = versions[bots.require_version(bot, version) - 1]
        if made.upload is None:
            raise NotFound(
                f"Version {version} of {bot.name} was not uploaded, so the arena has no files for it."
            )
        if reason := _why_kept(bot, made, playing):
            raise Conflict(f"The files of version {version} of {bot.name} are still needed. {reason}")
        return [version]

    arena.store.uploads.delete_files(bot.id, choose)


def _versions_in_tournaments(arena: Arena) -> set[tuple[int, int]]:
    unfinished = [active.tournament for active in arena.store.queue.read().tournaments]
    return {
        (bot, tournament.entrants[bot].version) for tournament in unfinished for bot in tournament.uploaded
    }


def _why_kept(bot: StoredBot, made: StoredVersion, playing: set[tuple[int, int]]) -> str | None:
    if made.version == bot.version and not bot.retired:
        return "It is the version that plays. Upload another, or retire the bot."
    if (bot.id, made.version) in playing:
        return "It is in a tournament that has not ended."
    return None
