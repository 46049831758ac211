"""ArenaClient, against a real arena."""

import csv
import re
from datetime import UTC, datetime, timedelta

import pytest
import requests

from sdk import ArenaClient, ArenaError
from sdk.client import api, connection
from sdk.client.api import BotSettings, TournamentSettings
from tests.arena_process import ADMIN_KEY
from tests.bad_bots import RawBot
from tests.crowd import SHORT_GAMES
from tests.sdk.client.gateway import Gateway, hangs_up, loses_the_answer, passes_on, says
from tests.sdk.fixtures import fresh


def signed_up(url):
    client = ArenaClient(url, "")
    client.sign_up(fresh("ann"))
    return client


def two_bots(client, crowd):
    return [client.submit(name, crowd.url(name)).name for name in (fresh("rocky"), fresh("bandit"))]


def refusal(call, *args, **options):
    with pytest.raises(ArenaError) as raised:
        call(*args, **options)
    return raised.value


@pytest.fixture
def ann(arena):
    with signed_up(arena) as client:
        yield client


@pytest.fixture
def admin(arena):
    with ArenaClient(arena, ADMIN_KEY) as client:
        yield client


@pytest.fixture
def rocky(ann, crowd):
    name = fresh("rocky")
    return ann.submit(name, crowd.url(name), max_games=2)


@pytest.fixture
def stalled(ann, crowd):
    """A tournament that can't end before the test does."""
    bots = two_bots(ann, crowd)
    crowd.hold(bots[0])
    yield ann.start_tournament(bots, rounds=50, timeout_ms=30_000, rules=SHORT_GAMES)
    for tournament in ann.tournaments():
        if tournament.bots == bots:
            ann.cancel_tournament(tournament.id)
    crowd.let_go(bots[0])


@pytest.fixture(scope="module")
def played(arena, crowd):
    """A rated tournament of two bots and ten games."""
    with signed_up(arena) as client:
        return client.wait(client.start_tournament(two_bots(client, crowd), rounds=5).id)


@pytest.fixture(scope="module")
def openapi(arena):
    with requests.Session() as http:
        http.trust_env = False
        return http.get(f"{arena}/openapi.json").json()


# The whole API


def test_every_method_has_help_and_together_they_name_every_route_and_no_other(openapi):
    helps = [value.__doc__ for name, value in vars(ArenaClient).items() if callable(value) and name[0] != "_"]
    assert all(helps)
    routes = {
        f"{method.upper()} {path.removeprefix('/api/v1')}"
        for path, methods in openapi["paths"].items()
        for method in methods.keys() - {"parameters"}
        if not path.startswith("/api/v1/contest")  # `panda contest` is their client.
        and not path.startswith("/api/v1/practice-games")  # The page /play is theirs.
        and not path.endswith("/connect")  # `panda connect` is its client.
    }
    assert set(re.findall(r"`([A-Z]+ /\S+)`", " ".join(" ".join(helps).split()))) == routes


def test_settings_have_the_fields_that_the_api_takes(openapi):
    fields = {
        name: set(schema.get("properties", ())) for name, schema in openapi["components"]["schemas"].items()
    }
    assert {*BotSettings.__annotations__, "name", "url", "label", "hosting", "code_digest"} == fields[
        "NewBot"
    ]
    assert {*TournamentSettings.__annotations__, "bots"} == fields["NewTournament"]


def test_a_refusal_has_the_arenas_detail_and_its_errors_by_field(ann, crowd):
    error = refusal(ann.register_bot, fresh("rocky"), crowd.url("rocky"), max_games=0)
    assert (error.status, list(error.errors)) == (422, ["max_games"])
    assert error.errors["max_games"][0] in str(error)


# Accounts


def test_a_client_goes_on_with_its_new_key_and_the_old_one_ends(arena, ann):
    old = ArenaClient(arena, ann.key)
    assert ann.replace_key().name == ann.me().name
    assert refusal(old.me).status == 401


def test_the_admin_replaces_a_lost_key_and_stays_the_admin(arena, ann, admin):
    name = ann.me().name
    assert ArenaClient(arena, admin.replace_key(name).key).me().name == name
    assert admin.me().admin


def test_the_admin_shuts_an_account_out(ann, admin):
    account = admin.set_disabled(ann.me().name, True)
    assert account.disabled
    assert account in admin.accounts()


def test_a_freeze_refuses_writes_from_its_deadline_until_the_thaw(ann, admin):
    deadline = datetime.now(UTC).replace(microsecond=0) + timedelta(days=1)
    try:
        assert admin.freeze(at=deadline) == ann.freeze_status()
        assert (ann.freeze_status().frozen, ann.freeze_status().at) == (False, deadline)
        admin.freeze("Pencils down.")
        assert "Pencils down." in refusal(ann.start_tournament).detail
    finally:
        assert not admin.thaw().frozen


# Bots


@pytest.mark.parametrize("moves", [False, True])
@pytest.mark.parametrize(
    ("options", "versions"),
    [
        ({}, [(2, None), (1, None)]),
        ({"label": "bolder"}, [(2, "bolder"), (1, None)]),
        ({"keep_version": True}, [(1, None)]),
    ],
)
def test_submitting_again_makes_one_version_and_keeps_the_settings(ann, rocky, moves, options, versions):
    url = rocky.url + "-moved" * moves
    again = ann.submit(rocky.name.upper(), url.removeprefix("http://"), description="New.", **options)
    assert (again.version, again.url, again.max_games, again.description) == (versions[0][0], url, 2, "New.")
    assert [(one.version, one.label) for one in ann.versions(rocky.name)] == versions


def test_a_label_with_no_version_to_put_it_on_is_refused(ann, rocky):
    with pytest.raises(ValueError, match="Leave one out"):
        ann.submit(rocky.name, rocky.url, label="bolder", keep_version=True)


@pytest.mark.parametrize("settings", [{}, {"secret": "mistyped"}])
def test_a_submission_that_gets_no_answer_changes_nothing(ann, rocky, crowd, settings):
    crowd[rocky.name].is_dead = True
    assert "url" in refusal(ann.submit, rocky.name, rocky.url, max_games=9, **settings).errors
    assert ann.bot(rocky.name) == rocky


def test_not_even_the_admin_submits_over_anothers_bot(admin, ann, rocky):
    assert refusal(admin.submit, rocky.name, f"{rocky.url}-other").status == 409
    assert ann.bot(rocky.name) == rocky


def test_a_retired_bot_comes_back_as_its_next_version(ann, rocky):
    ann.retire_bot(rocky.name)
    assert [bot.name for bot in ann.bots(owner=rocky.owner, status="retired")] == [rocky.name]
    assert ann.submit(rocky.name, rocky.url).version == 2


def test_a_name_in_any_script_finds_its_bot_and_only_its_owner_sees_the_url(arena, ann, crowd):
    bot = ann.submit(fresh("アライグマ"), crowd.url("rocky"))
    assert ann.me().bots == [bot]
    assert ArenaClient(arena).bot(bot.name).url is None
    assert refusal(ann.bot, f"{bot.name}?x=1").status == 404


def test_a_check_gives_its_findings(ann, rocky):
    check = ann.check_bot(rocky.name)
    assert (check.ok, check.checks[-1].detail) == (True, "Answered 2 at once.")


def test_a_bots_faults_have_what_it_was_sent_and_what_it_said(ann, rocky):
    with RawBot(lambda call: call.reply(b'{"action": "dance"}')) as served:
        clumsy = ann.submit(fresh("clumsy"), served.url).name
        id = ann.wait(ann.start_tournament([rocky.name, clumsy], rounds=1, rules=SHORT_GAMES).id).id
    game, _ = ann.tournament_games(id, bot=clumsy, result="fault")
    faults = list(ann.faults(clumsy, game=game.id))
    assert [(fault.fault, fault.reply) for fault in faults] == [("illegal_action", '{"action": "dance"}')] * 3
    assert faults[0].request["game"]["id"] == game.id


# Tournaments


def test_standings_the_leaderboard_and_their_csv_agree(ann, played):
    assert (played.status, played.games_played, played.rated) == ("finished", 10, True)
    standings = ann.standings(played.id)
    first, second = standings.items
    assert standings.head_to_head[first.bot][second.bot].wins == first.wins == second.losses
    wins = {row.bot: row.wins for row in standings.items}
    assert wins.items() <= {row.bot: row.wins for row in ann.leaderboard()}.items()
    for text in (ann.standings_csv(played.id), ann.leaderboard_csv()):
        assert (
            wins.items()
            <= {row["bot"]: int(row["wins"]) for row in csv.DictReader(text.splitlines())}.items()
        )
    assert next(ann.versions(first.bot)).ratings[0].wins == first.wins


def test_a_list_is_fetched_page_by_page_as_it_is_read(arena, played, monkeypatch):
    monkeypatch.setattr(connection, "PAGE_SIZE", 3)
    with Gateway(arena=arena) as gateway:
        games = ArenaClient(gateway.url).tournament_games(played.id)
        ids = {next(games).id}
        assert len(gateway.requests) == 1
        ids |= {game.id for game in games}
    assert (len(ids), len(gateway.requests)) == (10, 4)


def test_a_filter_holds_on_every_page(ann, played, monkeypatch):
    monkeypatch.setattr(connection, "PAGE_SIZE", 2)
    first, second = ann.standings(played.id).items
    assert len(list(ann.bot_games(first.bot, opponent=second.bot, result="win"))) == first.wins
    assert played.id in [one.id for one in ann.tournaments(status="finished")]


def test_replays_come_one_by_one_or_as_a_stream(ann, played):
    replays = list(ann.replays(played.id))
    assert len(replays) == 10
    assert ann.replay(replays[0].id) == replays[0]
    assert len(ann.analysis(replays[0].id).chances) == len(replays[0].actions) + 1
    assert ann.game(replays[0].id).result == replays[0].result


def test_a_start_whose_answer_was_lost_is_retried_and_makes_one_tournament(arena, ann, crowd):
    bots = two_bots(ann, crowd)
    with Gateway(loses_the_answer, arena=arena) as gateway:
        started = ArenaClient(gateway.url, ann.key).start_tournament(bots, rounds=1, rules=SHORT_GAMES)
    assert len(gateway.requests) == 2
    assert [one.id for one in ann.tournaments() if one.bots == bots] == [started.id]


def test_a_version_whose_answer_was_lost_is_not_made_twice(arena, ann, rocky):
    with Gateway(loses_the_answer, arena=arena) as gateway:
        assert ArenaClient(gateway.url, ann.key).add_version(rocky.name).version == 2
    assert (ann.bot(rocky.name).version, len(gateway.requests)) == (2, 2)


def test_a_registration_whose_answer_was_lost_is_not_repeated(arena, ann, crowd):
    with Gateway(loses_the_answer, arena=arena) as gateway:
        register, name = ArenaClient(gateway.url, ann.key).register_bot, fresh("rocky")
        assert "may have acted" in refusal(register, name, crowd.url(name)).detail


def test_games_are_found_by_version_and_tournaments_by_bot_or_text(ann, played):
    bot = played.bots[0]
    assert len(list(ann.bot_games(bot, version=1))) == 10
    assert "no version 2" in refusal(list, ann.bot_games(bot, version=2)).detail
    for query in ({"bot": bot}, {"q": bot}):
        assert [one.id for one in ann.tournaments(**query)] == [played.id]


def test_one_name_is_not_taken_for_a_list_of_letters(ann):
    with pytest.raises(TypeError, match="list of names"):
        ann.start_tournament("rocky")


def test_waiting_too_long_says_how_far_it_got_and_leaves_it_going(ann, stalled):
    with pytest.raises(TimeoutError, match="0 of 100 games"):
        ann.wait(stalled.id, timeout_s=0.2)
    assert ann.tournament(stalled.id).status in ("queued", "running")


def test_waiting_outlasts_an_outage_and_reports_progress(arena, ann, stalled, crowd):
    def cancel(exchange):
        ann.cancel_tournament(stalled.id)
        crowd.let_go(stalled.bots[0])
        passes_on(exchange)

    seen = []
    with Gateway(passes_on, hangs_up, says(503), cancel, arena=arena) as gateway:
        ended = ArenaClient(gateway.url, retries=0).wait(stalled.id, on_progress=seen.append)
    crowd.hold(stalled.bots[0])
    assert (seen[0].finished_at, seen[-1]) == (None, ended)
    assert (ended.status, type(ended.finished_at)) == ("cancelled", datetime)


def test_waiting_gives_up_on_an_arena_that_stays_away(arena, stalled, monkeypatch):
    monkeypatch.setattr(api, "MAX_OUTAGE_S", 0)
    with Gateway(passes_on, says(503), arena=arena) as gateway:
        assert refusal(ArenaClient(gateway.url, retries=0).wait, stalled.id).status == 503
