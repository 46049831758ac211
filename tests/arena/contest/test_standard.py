"""Stages against house bots, in which equal bots get equal shares and no one moves another's."""

import asyncio
import random
import shlex

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from arena.contest.core.results import Entry, bands
from arena.contest.core.stages import PlayLimits
from arena.contest.core.standard import Standard
from arena.contest.service.games import Entrants
from arena.core.model import AtUrl, Connected, Uploaded
from arena.core.schedule import ListedSchedule
from sdk.cli import main
from sdk.cli.starters import bot as starter
from sdk.referee.game import play_game
from sdk.stats.standings import standings
from sdk.transports.in_process import Alarm, InProcessPlayer
from sdk.transports.seeds import random_seeds
from tests.arena.contest.class_bots import STARTER, player_of
from tests.arena.contest.in_process import InProcessClass
from workers.jobs import hand_in_job

STAGE = "/contest/stages/final"
GAMES = 12


def erratic(decision):
    return random.choice(decision.legal_actions) if random.random() < 0.2 else starter.decide(decision)


class StandardClass(InProcessClass):
    """`ann` and `bob` choose alike, with `random`. The others play as the starter."""

    def player(self, chosen, seat):
        bot = chosen.bots[seat]
        if not isinstance(bot.hosting, Uploaded):
            return super().player(chosen, seat)
        decide = erratic if bot.owner_id in (self.team("ann").account, self.team("bob").account) else None
        return InProcessPlayer(decide or starter.decide, random_seeds(chosen.setup.seed, seat), Alarm())

    def shares(self):
        rows = self.grades("final").items()
        return {id: (row["share"], row["grade"]) for id, row in rows if row["share"] is not None}

    def replays(self, id, user=None):
        team = {} if user else {"team": self.team(id).name}
        games = (user or self.admin).get(f"{STAGE}/games", limit=100, **team)["items"]
        return [(user or self.admin).get(f"{STAGE}/games/{game['id']}/replay", **team) for game in games]

    def deals(self, id):
        """Each game's seed, with the house bot in its seat."""
        alias = self.team(id).alias
        return {
            replay["seed"]: [player["bot"].replace(alias, "") for player in replay["players"]]
            for replay in self.replays(id)
        }

    def appeal(self, id, action):
        self.admin.post(f"{STAGE}/appeals", team=id, action=action, reason="A test.")
        self.finish_games()


@pytest.fixture
def settings():
    return {"upload_mb": 1}


@pytest.fixture
def course(admin, short_games, instant_arrivals):
    course = StandardClass(admin, ann="", bob="", cy="", late="")
    course.stage("final", against=["cautious", "random"])
    for id in ("ann", "bob", "cy"):
        course.hand_in(id)
    course.close("final")
    return course


def test_entries_that_choose_alike_get_the_same_games_and_share_and_so_does_a_mark(course):
    table = course.play("final", games=GAMES, marks=["starter", "cautious"])
    deals = course.deals("ann")
    assert deals == course.deals("bob") == course.deals("cy")
    seatings = [["", "cautious"], ["cautious", ""], ["", "random"], ["random", ""]]
    assert sorted(deals.values()) == sorted(seatings * (GAMES // 4))
    grades = course.grades("final")
    assert [grades["ann"][name] for name in ("share", "rank", "band")] == [
        grades["bob"][name] for name in ("share", "rank", "band")
    ]
    marks = {mark["alias"]: mark for mark in table["marks"]}
    assert marks["starter"]["share"] == grades["cy"]["share"]
    assert [score["games"] for score in (*table["rows"], *marks.values())] == [GAMES] * 5
    shares = [row["share"] for row in table["rows"]]
    assert [row["rank"] for row in table["rows"]] == [shares.index(share) + 1 for share in shares]
    assert (table["against"], table["games_total"]) == (["cautious", "random"], 5 * GAMES)


def test_no_appeal_exclusion_or_late_entry_moves_another_share(course):
    marks = course.play("final", games=GAMES, marks=["starter"])["marks"]
    before = course.shares()
    course.hand_in("late")
    course.appeal("late", "replace")
    assert course.shares() == before | {"late": before["cy"]}
    course.admin.post(f"{STAGE}/publish")
    course.appeal("bob", "replace")
    course.appeal("late", "exclude")
    after = course.shares()
    assert after == before | {"bob": after["bob"]}
    assert course.admin.get(f"{STAGE}/table")["marks"] == marks
    assert len(course.replays("bob", course.users["bob"])) == GAMES


def test_deals_are_spent_once_they_have_been_published_though_hidden_again(course):
    course.play("final")
    seen = set(course.deals("ann"))
    course.play("final", again=True)
    assert set(course.deals("ann")) == seen
    course.admin.post(f"{STAGE}/publish", to="own")
    course.admin.post(f"{STAGE}/publish", to="staff")
    for replay in (lambda: course.appeal("ann", "replace"), lambda: course.play("final", again=True)) * 2:
        replay()
        deals = set(course.deals("ann"))
        assert len(deals) == 2 and deals.isdisjoint(seen)
        seen |= deals
    assert course.deals("ann") == course.deals("cy")


def test_a_check_plays_none_of_a_stages_deals(course, monkeypatch):
    checked = set()

    def noting_the_deal(setup, players):
        checked.add(setup.seed)
        return play_game(setup, players)

    monkeypatch.setattr(hand_in_job, "play_game", noting_the_deal)
    asyncio.run(hand_in_job.play_check(player_of(starter.decide), PlayLimits()))
    course.play("final", games=GAMES)
    assert len(checked) >= 2 and checked.isdisjoint(course.deals("ann"))


def test_each_url_and_connected_entry_has_deals_of_its_own_every_time(course):
    hostings = {"ann": Uploaded("", "", ".", 1), "bob": AtUrl("http://bot.invalid"), "cy": Connected()}
    entries = {
        course.team(id).account: Entry(id=id, number=1, arrived_at=0, hosting=hosting)
        for id, hosting in hostings.items()
    }
    seeds = []
    for _ in range(2):
        schedule = ListedSchedule(Entrants(course.arena, entries).against(Standard(["random"], "s"), 4), "")
        seeds += map(schedule.seed, range(schedule.games_total))
    assert len(seeds) == 24 and len(set(seeds)) == 20 and seeds[:4] == seeds[12:16]


def test_one_entry_is_enough_for_a_table_but_not_for_a_knockout(course):
    course.play("final")
    course.appeal("ann", "exclude")
    course.appeal("bob", "exclude")
    assert [row["rank"] for row in course.play("final", again=True)["rows"]] == [1]
    assert "two teams" in str(course.admin.post(f"{STAGE}/knockout", expect=409))


def test_the_opponents_stay_until_they_are_changed_and_only_house_bots_can_be_named(course):
    assert course.stage("final", timeout_ms=60)["against"] == ["cautious", "random"]
    assert course.stage("final", against=["search", "search"])["against"] == ["search"]
    assert any(line["action"].endswith(", against search") for line in course.log())
    assert course.stage("final", against=[])["estimate_command"] is None
    assert "champion" in str(course.stage("final", against=["starter"], expect=422))
    assert "starter" in str(course.admin.post(f"{STAGE}/play", marks=["nobody"], expect=422))


@pytest.mark.process
def test_students_are_told_a_command_that_plays_the_opponents(course, tmp_path, monkeypatch):
    [stage] = course.users["ann"].get("/contest")["stages"]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_bot.py").write_text(STARTER)
    _, *arguments = shlex.split(stage["estimate_command"])
    result = CliRunner().invoke(main, [*arguments, "--games", "4", "--jobs", "1"])
    assert result.exit_code == 0 and all(name in result.output for name in ("my_bot", *stage["against"]))


def test_bands_tell_apart_on_shared_deals_what_they_cannot_on_others():
    wins = {"better": 55, "worse": 50}
    [row] = standings({}, 2, ["any"])
    rows = [
        replace(row, bot=bot, share=won / 100, share_low=won / 100 - 0.1, share_high=won / 100 + 0.1)
        for bot, won in wins.items()
    ]
    shared = {bot: {deal: float(deal < won) for deal in range(100)} for bot, won in wins.items()}
    assert bands(rows, shared) == [1, 2]
    unlike = shared | {"worse": {deal: float(deal >= 50) for deal in range(100)}}
    own_deals = shared | {"worse": {-1 - deal: won for deal, won in shared["worse"].items()}}
    assert bands(rows, unlike) == bands(rows, own_deals) == bands(rows) == [1, 1]
