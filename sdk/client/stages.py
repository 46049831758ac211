"""`StageClient`, with which `panda` calls the routes for a contest's stages and hand-ins."""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from sdk.api_replies.bots import FaultRecord
from sdk.api_replies.contest.hand_ins import Receipt, TeamStatus, UnusedFiles
from sdk.api_replies.contest.knockout import Knockout, KnockoutProgress
from sdk.api_replies.contest.people import RosterMember
from sdk.api_replies.contest.similarity import Similarity
from sdk.api_replies.contest.stages import Contest, Stage, StageCost, StagePlan, StageTable
from sdk.api_replies.games import GameRecord
from sdk.client.api import ArenaClient, follow
from sdk.client.packing import PackedBot
from sdk.protocol.person_ids import find_by_id
from sdk.referee.replay import Replay


class StageClient:
    """An arena's stages, as an `ArenaClient`'s account. Only staff name a `team`: None is one's own."""

    def __init__(self, client: ArenaClient) -> None:
        self._client, self._arena = client, client._arena

    def contest(self) -> Contest:
        return self._arena.get(Contest, "/contest")

    def save_stage(self, name: str, **settings: Any) -> StageCost:
        return self._arena.write(
            StageCost, "POST", "/contest/stages", {"name": name, **settings}, is_repeatable=True
        )

    def remove_stage(self, stage: str) -> Stage:
        return self._arena.write(Stage, "DELETE", stage_path(stage))

    def extend(self, stage: str, team: str, until: str, reason: str) -> TeamStatus:
        body = {"team": team, "until": until, "reason": reason}
        return self._arena.write(
            TeamStatus, "POST", stage_path(stage, "extensions"), body, is_repeatable=True
        )

    def teams(self, stage: str | None = None) -> Iterator[TeamStatus]:
        """List today's teams, or those of one stage, with the members that they have in it."""
        members = None if stage is None else "stage"
        return self._arena.items(TeamStatus, "/contest/teams", stage=stage, members=members)

    def team_named(self, text: str | None, stage: str | None = None) -> str | None:
        """Turn a member's id into the team's name, which unlike the id may go in a URL and so in a log.

        With a `stage`, it is the team that they have in that stage, if they have any.
        """
        if text is None:
            return None
        teams = list(self.teams(stage))
        member = find_by_id(text, [member for team in teams for member in team.members])
        if member is None and stage is not None:
            return self.team_named(text)
        return next((team.team for team in teams if member in team.members), text)

    def status(self, team: str | None = None) -> TeamStatus:
        return self._arena.get(TeamStatus, "/contest/status", team=team)

    def hand_in(self, bot: PackedBot, **query: str | None) -> Receipt:
        content, headers = self._client._zip_within_limits(bot), {"Idempotency-Key": uuid4().hex}
        return self._arena.send_zip(
            Receipt, "/contest/hand-ins", content, headers, bot=bot.bot_with_params, **query
        )

    def hand_in_address(self, **fields: Any) -> Receipt:
        return self._arena.write(Receipt, "POST", "/contest/address-hand-ins", fields)

    def wait_for_check(self, id: str, team: str | None, on_progress: Callable[[Receipt], object]) -> Receipt:
        path = f"/contest/hand-ins/{id}"
        return follow(
            lambda: self._arena.get(Receipt, path, team=team),
            lambda seen: seen.status != "pending",
            on_progress=on_progress,
        )

    def hand_ins(self, team: str | None) -> Iterator[Receipt]:
        return self._arena.items(Receipt, "/contest/hand-ins", team=team)

    def files(self, id: str, team: str | None) -> bytes:
        return self._arena.download_file(f"/contest/hand-ins/{id}/files", team=team)

    def play(self, stage: str, **settings: Any) -> StagePlan:
        is_repeatable = bool(settings.get("dry_run"))
        return self._arena.write(
            StagePlan, "POST", stage_path(stage, "play"), settings, is_repeatable=is_repeatable
        )

    def wait_for_checks(self, stage: str) -> None:
        """Wait for the checks under way, except those that are tried again only once an hour."""
        follow(
            lambda: self.play(stage, dry_run=True),
            lambda plan: plan.checks_under_way == plan.checks_in_error,
        )

    def cancel(self, stage: str) -> Stage:
        return self._arena.write(Stage, "POST", stage_path(stage, "cancel"))

    def assign(self, stage: str, id: str, team: str, reason: str) -> RosterMember:
        body = {"id": id, "team": team, "reason": reason}
        return self._arena.write(RosterMember, "POST", stage_path(stage, "members"), body)

    def table(self, stage: str, number: int | None = None) -> StageTable:
        return self._arena.get(StageTable, stage_path(stage, "table"), number=number)

    def wait_for_table(self, stage: str, on_progress: Callable[[StageTable], object]) -> StageTable:
        return follow(lambda: self.table(stage), lambda table: table.finished, on_progress=on_progress)

    def publish(self, stage: str, to: str) -> Stage:
        return self._arena.write(Stage, "POST", stage_path(stage, "publish"), {"to": to}, is_repeatable=True)

    def appeal(self, stage: str, **fields: Any) -> StageTable:
        return self._arena.write(StageTable, "POST", stage_path(stage, "appeals"), fields)

    def games(self, stage: str, team: str | None, result: str | None) -> Iterator[GameRecord]:
        return self._arena.items(GameRecord, stage_path(stage, "games"), team=team, result=result)

    def replay(self, stage: str, id: str, team: str | None) -> Replay:
        return Replay.from_json(self._arena.download(stage_path(stage, f"games/{id}/replay"), team=team))

    def replays(self, stage: str) -> Iterator[Replay]:
        return self._arena.items(Replay, stage_path(stage, "replays"))

    def faults(self, stage: str, team: str | None) -> Iterator[FaultRecord]:
        return self._arena.items(FaultRecord, stage_path(stage, "faults"), team=team)

    def draw_knockout(self, stage: str, **settings: Any) -> Knockout:
        path, is_repeatable = stage_path(stage, "knockout"), not settings.get("again")
        return self._arena.write(Knockout, "POST", path, settings, is_repeatable=is_repeatable)

    def knockout(self, stage: str) -> Knockout:
        return self._arena.get(Knockout, stage_path(stage, "knockout"))

    def wait_for_knockout(self, stage: str, on_progress: Callable[[KnockoutProgress], object]) -> Knockout:
        """Wait until the last match has been played. Only staff are told that."""
        return follow(
            lambda: self.knockout(stage),
            lambda now: now.progress is None or now.progress.finished,
            on_progress=lambda now: now.progress and on_progress(now.progress),
        )

    def start_comparison(self, stage: str) -> Similarity:
        return self._arena.write(Similarity, "POST", stage_path(stage, "similarity"), is_repeatable=True)

    def wait_for_comparison(self, stage: str, on_progress: Callable[[Similarity], object]) -> Similarity:
        """Wait until no job is left. The status is then `finished`, or `idle` if one was lost or failed."""
        path = stage_path(stage, "similarity")
        return follow(
            lambda: self._arena.get(Similarity, path),
            lambda now: now.status != "running",
            on_progress=on_progress,
        )

    def unused_files(self) -> UnusedFiles:
        return self._arena.get(UnusedFiles, "/contest/unused-files")

    def delete_unused_files(self) -> UnusedFiles:
        return self._arena.write(UnusedFiles, "DELETE", "/contest/unused-files")


def stage_path(stage: str, *below: str) -> str:
    return "/".join(["/contest/stages", quote(stage, safe="", errors="replace"), *below])
