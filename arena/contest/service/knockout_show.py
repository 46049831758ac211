"""Shows a knockout: all of it to staff, and to everyone else as much as staff have shown."""

from collections.abc import Mapping

from msgspec.structs import replace

from arena.contest.core.knockout import SPARE_GAMES, BracketMatch, StoredKnockout
from arena.contest.core.stages import StoredStage
from arena.contest.service import entry_games, people, results, stages
from arena.contest.service.context import store_of
from arena.contest.service.knockout import game_ids
from arena.contest.store.effects import Effects
from arena.core.errors import Conflict, Invalid, NotFound
from arena.core.model import StoredAccount
from arena.service import staff_log, tournaments
from arena.service.context import Arena
from sdk.api_replies.contest.knockout import Contender, Knockout, KnockoutMatch, KnockoutProgress
from sdk.referee.replay import Replay


def stages_shown(arena: Arena) -> set[str]:
    """Name the stages whose knockouts anyone may know of, since staff have shown the draw."""
    return {knockout.stage for knockout in store_of(arena).knockouts.all() if knockout.is_public}


def is_shown(arena: Arena, stage: str) -> bool:
    """Say whether one stage is among `stages_shown`, without reading the others' knockouts."""
    knockout = store_of(arena).knockouts.of(stage)
    return knockout is not None and knockout.is_public


def view_for(arena: Arena, name: str, viewer: StoredAccount | None) -> Knockout:
    """Give what this viewer may know of a stage's knockout."""
    stage = stages.find(arena, name)
    knockout = _find(arena, stage, viewer)
    is_staff, teams = bool(viewer and viewer.is_staff), people.all_teams(arena)
    seeded_by, latest = results.numbered(arena, stage, knockout.result), results.numbered(arena, stage)
    is_outdated = seeded_by.scores != latest.scores
    seeds_public = stage.audience == "all" and not is_outdated
    contenders = {
        team: Contender(teams[team].alias, seed if is_staff or seeds_public else None)
        for seed, team in enumerate(knockout.entries, 1)
    }
    return Knockout(
        id=knockout.id,
        stage=stage.name,
        teams=len(knockout.entries),
        rounds=knockout.rounds_total,
        games=knockout.games,
        shown=knockout.shown,
        seeds_public=seeds_public,
        matches=[_match_view(match, contenders) for match in _matches_for(knockout, viewer)],
        progress=_progress(arena, knockout, is_outdated) if is_staff else None,
    )


def show(arena: Arena, by: StoredAccount, name: str, shown: int | None, id: str | None) -> None:
    """Let everyone see the draw and the first `shown` results, or with None nothing.

    With an `id` it is refused if another knockout has been drawn since, whose results no one has seen yet.
    """

    def changed(now: StoredKnockout | None) -> StoredKnockout:
        if now is None or id not in (None, now.id):
            raise Conflict.field("id", "A new knockout has been drawn since. Load it, and start its show.")
        if shown is not None and not now.is_finished:
            raise Conflict("The knockout is still being played. It can be shown once it has ended.")
        if shown and shown > len(now.matches()):
            raise Invalid.field("shown", f"The knockout's last match is number {len(now.matches())}.")
        return replace(now, shown=shown)

    before = _find(arena, stages.find(arena, name), by)
    what = "nothing" if shown is None else f"up to match {shown}" if shown else "the draw"
    line = staff_log.line(by, f"showed {what} of the knockout of {before.stage}")
    store_of(arena).knockouts.update(name, changed, Effects(line if shown != before.shown else None))


def deciding_game(arena: Arena, name: str, number: int, viewer: StoredAccount | None) -> Replay:
    """Give the replay of a match's deciding game. The bots' notes are left out: no one has vetted them."""
    knockout = _find(arena, stages.find(arena, name), viewer)
    match = next((match for match in _matches_for(knockout, viewer) if match.number == number), None)
    if not (match and match.result):
        raise NotFound("No match with this number has a result that you may see.")
    if match.result.deciding_game is None:
        raise Conflict("This match has no replay: the arena's own code failed in all its games.")
    part = knockout.rounds[match.round].part
    id = game_ids(knockout, part, match)[match.result.deciding_game]
    return entry_games.replay_with_aliases(arena, part, id, notes_of=())


def _find(arena: Arena, stage: StoredStage, viewer: StoredAccount | None) -> StoredKnockout:
    knockout = store_of(arena).knockouts.of(stage.name)
    if knockout is None or not (knockout.is_public or (viewer and viewer.is_staff)):
        raise NotFound(f"{stage.name} has no knockout to show yet.")
    return knockout


def _matches_for(knockout: StoredKnockout, viewer: StoredAccount | None) -> list[BracketMatch]:
    return knockout.matches(None if viewer and viewer.is_staff else knockout.shown or 0)


def _match_view(match: BracketMatch, contenders: Mapping[int, Contender]) -> KnockoutMatch:
    return KnockoutMatch(
        number=match.number,
        round=match.round + 1,
        place=match.place + 1,
        teams=[contenders[team] if team else None for team in match.teams],
        result=match.result,
    )


def _progress(arena: Arena, knockout: StoredKnockout, is_outdated: bool) -> KnockoutProgress:
    each, waiting = knockout.games + SPARE_GAMES, []
    played = each * sum(len(round.results) for round in knockout.rounds)
    if knockout.playing:
        id = knockout.playing.tournament
        played += arena.store.tournaments.progress(id).games_played
        waiting = tournaments.why_waiting(arena, arena.store.tournaments.get_any(id))
    return KnockoutProgress(
        finished=knockout.is_finished,
        games_total=each * len(knockout.matches()),
        games_played=played,
        waiting=waiting,
        outdated=is_outdated,
    )
