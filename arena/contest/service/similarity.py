"""Finds the entries of a stage that are alike. A job (workers/jobs) asks each one for its choices."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Literal, NamedTuple

from msgspec.structs import replace

from arena.contest.core.hand_ins import last_good
from arena.contest.core.roster import Team
from arena.contest.core.scale import MARKS
from arena.contest.core.similarity import (
    ALIKE,
    FEWEST_POSITIONS,
    BotProfile,
    Choices,
    Subject,
    disputed_positions,
    unusual_choices,
)
from arena.contest.core.stages import StoredStage
from arena.contest.service import people, results, stages
from arena.contest.service.context import store_of
from arena.core.model import StoredAccount
from arena.service import staff_log, uploads
from arena.service.context import Arena
from sdk.api_replies.contest.similarity import ComparedEntry, Similarity, SimilarPair
from sdk.api_replies.contest.stages import LeftOut
from sdk.bots import HOUSE_BOTS

REFERENCES = {name: Subject(name) for name in MARKS}
"""The bots that everyone was given."""

OWN_SHARE = 0.1
"""A pair stands out if it shares unusual choices in this share of the positions."""
SAME = 0.99
FAR_SHARE = 0.25
"""So does one whose agreement is SAME, if it departs from every reference bot in this share of them."""
MOST_PAIRS = 1000

CAUTION = (
    "This is a hint for a person, never a verdict. Honest bots can choose alike, and a copy can be "
    "disguised. Read the code, and talk to its authors."
)
_NOT_UPLOADED = (
    "It is a URL or a connected bot. The arena has no files to compare, and none to ask in its sandbox."
)

SameFiles = Literal["identical", "same_code"]


class _Compared(NamedTuple):
    team: Team
    subject: Subject
    profile: BotProfile
    choices: Choices
    unusual: Choices
    plays_like: str | None


def start(arena: Arena, by: StoredAccount, name: str) -> None:
    """Enqueue a job for each bot that has not been asked yet."""
    stage = stages.find(arena, name)
    wanted = _wanted(_subjects(arena, stage))
    known = store_of(arena).profiles.get(wanted)
    if missing := [subject for subject in wanted if subject not in known]:
        uploads.require_sandbox(arena, for_members=True)
        for subject in missing:
            store_of(arena).jobs.ensure_profile(subject)
    staff_log.record(arena, by, f"compared the entries of {stage.name}")


def view(arena: Arena, name: str) -> Similarity:
    """Compare a stage's entries, or say how many bots have still to be asked. It is for staff only."""
    stage, teams = stages.find(arena, name), people.all_teams(arena)
    subjects = _subjects(arena, stage)
    wanted = _wanted(subjects)
    profiles = store_of(arena).profiles.get(wanted)
    is_running = any(store_of(arena).jobs.is_profiling(each) for each in wanted if each not in profiles)
    if not is_running:
        profiles = store_of(arena).profiles.get(wanted)  # The last job may have ended meanwhile.
    not_uploaded = {team: _NOT_UPLOADED for team, subject in subjects.items() if subject is None}
    so_far = Similarity(
        stage=stage.name,
        caution=CAUTION,
        status="finished" if len(profiles) == len(wanted) else "running" if is_running else "idle",
        bots_total=len(wanted),
        bots_asked=len(profiles),
        not_compared=results.left_out_views(teams, not_uploaded),
    )
    if so_far.status != "finished":
        problem = arena.store.sandboxes.best().problem
        return replace(so_far, waiting=[problem] if problem else [])
    uploaded = {teams[team]: subject for team, subject in subjects.items() if subject}
    return compare(so_far, uploaded, profiles) if uploaded else so_far


def compare(
    so_far: Similarity, subjects: Mapping[Team, Subject], profiles: Mapping[Subject, BotProfile]
) -> Similarity:
    """Fill in a view's pairs and entries, from the profiles of the entries and of the reference bots."""
    field = [each for subject, each in profiles.items() if subject.bot != "random"]
    positions = disputed_positions(field)
    unusual = unusual_choices(profiles.values(), positions)
    references = {name: Choices(profiles[subject], positions) for name, subject in REFERENCES.items()}
    house_bots = {name: _all_choices(profiles[REFERENCES[name]]) for name in HOUSE_BOTS}
    entries = []
    for team, subject in subjects.items():
        profile = profiles[subject]
        choices, like = Choices(profile, positions), _plays_like(profile, house_bots)
        entries.append(_Compared(team, subject, profile, choices, unusual[profile.choices], like))
    pairs = sorted(_pairs(entries, references), key=_most_telling_first)
    silent = [
        LeftOut(
            entry.team.name,
            entry.team.alias,
            f"It answered only {entry.choices.answered} of the positions, so only its files were compared.",
        )
        for entry in entries
        if entry.choices.answered < FEWEST_POSITIONS
    ]
    return replace(
        so_far,
        positions=len(positions),
        pairs=pairs[:MOST_PAIRS],
        pairs_left_off=len(pairs[MOST_PAIRS:]),
        entries=[_entry_view(entry, references) for entry in entries],
        not_compared=so_far.not_compared + silent,
    )


def _subjects(arena: Arena, stage: StoredStage) -> dict[int, Subject | None]:
    """Give the entries in a stage's result, or until it has one those that would play. None is no upload."""
    if stage.results:
        result = results.numbered(arena, stage)
        limits = result.limits
        files = {team: entry.files for team, entry in result.entries.items() if not entry.is_erased}
    else:
        store, limits, files = store_of(arena), stage.limits, {}
        teams = sorted(set(stages.members_of(arena, stage, store.roster.get()).values()))
        for team, hand_ins in store.hand_ins.of_teams(teams).items():
            if entry := last_good(hand_ins, stage.deadline_of(team)):
                files[team] = entry.files
    return {team: Subject(upload, limits) if upload else None for team, upload in files.items()}


def _wanted(subjects: Mapping[int, Subject | None]) -> list[Subject]:
    uploaded = list(dict.fromkeys(filter(None, subjects.values())))
    return [*REFERENCES.values(), *uploaded] if uploaded else []


def _pairs(entries: list[_Compared], references: Mapping[str, Choices]) -> Iterator[SimilarPair]:
    for one, other in combinations(entries, 2):
        files, agreement = _same_files(one, other), one.choices.agreement(other.choices)
        if not files and (agreement or 0) < ALIKE:
            continue
        positions = one.choices.compared_with(other.choices)
        apart = {name: one.choices.shared_departures(other.choices, bot) for name, bot in references.items()}
        nearest = min(apart, key=apart.__getitem__)
        yield SimilarPair(
            teams=[one.team.name, other.team.name],
            aliases=[one.team.alias, other.team.alias],
            files=files,
            agreement=agreement,
            positions=positions,
            nearest=None if agreement is None else nearest,
            departures=apart[nearest],
            explained=_is_explained(one, other, apart[nearest]),
        )


def _is_explained(one: _Compared, other: _Compared, departures: int) -> bool:
    """Say whether two teams could have come to be so alike, each by itself, from what all were given."""
    agreement, positions = one.choices.agreement(other.choices), one.choices.compared_with(other.choices)
    if one.profile.is_starter and other.profile.is_starter:
        return True
    if agreement is None or (one.plays_like and other.plays_like and one.subject.limits.hides_house_bots):
        return False
    if _same_files(one, other):
        return departures == 0
    if agreement >= SAME and departures >= FAR_SHARE * positions:
        return False
    return min(departures, one.unusual.shared(other.unusual)) < OWN_SHARE * positions


def _all_choices(profile: BotProfile) -> Choices:
    return Choices(profile, range(len(profile.choices)))


def _plays_like(profile: BotProfile, house_bots: Mapping[str, Choices]) -> str | None:
    """Name the house bot that it chooses as. All positions count, so that the field makes no difference."""
    choices = _all_choices(profile)
    return next((name for name, bot in house_bots.items() if (choices.agreement(bot) or 0) >= ALIKE), None)


def _same_files(one: _Compared, other: _Compared) -> SameFiles | None:
    if one.subject == other.subject:
        return "identical"
    return "same_code" if one.profile.code and one.profile.code == other.profile.code else None


def _most_telling_first(pair: SimilarPair) -> tuple[bool, bool, int, float]:
    return pair.explained, pair.files is None, -pair.departures, -(pair.agreement or 0)


def _entry_view(entry: _Compared, references: Mapping[str, Choices]) -> ComparedEntry:
    return ComparedEntry(
        team=entry.team.name,
        alias=entry.team.alias,
        positions=entry.choices.answered,
        plays_like=entry.plays_like,
        agreement={name: entry.choices.agreement(bot) for name, bot in references.items()},
    )
