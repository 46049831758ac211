"""`signup`, `login`, `submit`, `tournament` and `leaderboard`, against a real arena."""

import os
import re
import signal
import stat
import subprocess
from contextlib import suppress
from types import SimpleNamespace

import pytest

from sdk import ArenaClient
from sdk.cli import main
from sdk.cli.replay_source import GameSource
from sdk.client import Key
from sdk.client.keys import keys_file, save_key
from tests.sdk.cli.terminal_session import FIRST, PANDA, panda, panda_json, serving, write
from tests.sdk.client.gateway import Gateway, says
from tests.sdk.fixtures import fresh


@pytest.fixture(autouse=True)
def arena_url(new_user, arena, monkeypatch):
    monkeypatch.setenv("ARENA_URL", arena)


@pytest.fixture
def ann():
    return panda_json("signup", fresh("ann"))["name"]


@pytest.fixture
def pair(ann, crowd):
    return [panda_json("submit", name, crowd.url(name))["name"] for name in (fresh("rocky"), fresh("bandit"))]


def test_the_key_is_kept_for_this_user_alone_and_is_not_shown():
    told = panda("signup", name := fresh("ann")).output
    assert ArenaClient().me().name == name
    assert str(keys_file()) in told
    assert ArenaClient().key not in told
    assert [stat.S_IMODE(path.stat().st_mode) for path in (keys_file(), keys_file().parent)] == [0o600, 0o700]


def test_a_keys_file_that_others_could_read_is_closed_to_them(ann):
    keys_file().chmod(0o644)
    panda("signup", fresh("bob"))
    assert stat.S_IMODE(keys_file().stat().st_mode) == 0o600


def test_a_second_account_does_not_lose_the_first(ann):
    panda("signup", bob := fresh("bob"))
    assert ArenaClient().me().name == bob
    assert "already signed up" in panda("signup", ann.upper()).stdout
    assert ArenaClient().me().name == ann


def test_a_key_that_the_arena_has_forgotten_is_named_and_then_replaced(arena, crowd):
    save_key(arena, Key(name := fresh("ann"), "from-before-its-data-was-lost"))
    assert "doesn't know your key" in panda("submit", "rocky", crowd.url("rocky"), status=1).stderr
    panda("signup", name)
    assert ArenaClient().me().name == name


def test_no_account_is_made_while_its_key_could_not_be_kept():
    keys_file().parent.write_text("A file in the folder's place.")
    assert str(keys_file().parent) in panda("signup", name := fresh("ann"), status=1).stderr
    assert ArenaClient().sign_up(name).name == name


def test_signing_up_warns_of_a_key_in_the_environment(ann, monkeypatch):
    monkeypatch.setenv("ARENA_KEY", ArenaClient().key)
    assert "ARENA_KEY is set" in panda("signup", fresh("bob")).stderr


def test_with_no_key_it_says_to_sign_up(crowd):
    assert "panda signup NAME" in panda("submit", "rocky", crowd.url("rocky"), status=1).stderr


def test_submitting_again_makes_a_version_and_addresses_need_no_scheme(ann, arena, crowd, monkeypatch):
    monkeypatch.delenv("ARENA_URL")
    url = crowd.url("rocky").replace("127.0.0.1", "localhost")
    submit = ("submit", fresh("rocky"), url.removeprefix("http://"), "--arena", arena.removeprefix("http://"))
    panda(*submit, "--max-games", 7, "--label", "first")
    assert [one.label for one in ArenaClient(arena).versions(submit[1])] == ["first"]
    assert "version 2" in panda(*submit, "--no-ladder", "--entry", "owner").stdout
    bot = panda_json(*submit, "--keep-version")
    assert (
        bot.items() >= {"version": 2, "url": url, "max_games": 7, "ladder": False, "entry": "owner"}.items()
    )


def test_a_mistyped_secret_is_refused_and_the_right_one_stays(ann, crowd):
    name = fresh("rocky")
    with serving(write("bot.py", FIRST), "--secret", "right") as (_, url):
        assert panda_json("submit", name, url, "--secret", "right")["signed"]
        assert "wrong secret" in panda("submit", name, url, "--secret", "wrong", status=1).stderr
        assert panda_json("submit", name, url)["version"] == 2
    assert not panda_json("submit", name, crowd.url(name), "--no-secret")["signed"]


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["submit", "rocky", "unsaved.py"], 1, "There is no file 'unsaved.py'"),
        (["submit", "rocky", "cmd:node bot.js"], 1, "a folder with a bot.toml"),
        (["submit", "rocky", "my bot.py", "--keep-version"], 2, "only if its files are the same"),
        (["submit", "rocky", "my bot.py", "--secret", "a"], 2, "Leave out --secret"),
        (["submit", "my bot.py"], 2, 'panda submit NAME "my bot.py"'),
        (["submit", "rocky"], 2, "file, folder or URL too"),
        (["submit", "https://bot.example"], 2, "a name first"),
        (["submit", "rocky", "bot.example"], 2, "as in https://bot.example"),
        (["submit", "rocky", "ftp://bot.example"], 2, "must start with http"),
        (["submit", "rocky", "bot.py", "--label", "a", "--keep-version"], 2, "Leave one out"),
        (["tournament", "rocky"], 2, "at least two bots"),
        (["tournament", "--rules", "{bonus_turn: false}"], 2, '{"bonus_turn": false}'),
        (["tournament", "--watch", "a", "--rounds", 1], 2, "go alone"),
        (["tournament", "--watch", "a"], 1, "no tournament with this id"),
        (["signup", "a b"], 1, "A name has only letters"),
        (["leaderboard", "--arena", "a b"], 2, "Look at --arena"),
    ],
)
def test_a_slip_is_told_what_to_do(args, status, message):
    write("my bot.py", FIRST)
    assert message in panda(*args, status=status).stderr


def test_what_a_server_says_cannot_drive_the_terminal():
    with Gateway(says(403, {"detail": "No.\x1b[2J"})) as gateway:
        assert "No.\ufffd[2J" in panda("leaderboard", "--arena", gateway.url, status=1).stderr


def test_a_tournament_ends_in_standings_and_on_the_leaderboard(ann, pair):
    told = panda("tournament", *pair, "--rounds", 2)
    id = re.search(r"4 rated games, at \S+/tournaments/(\w+)", told.stderr)[1]
    for table in (told.stdout, panda("leaderboard").stdout):
        assert all(re.search(rf"{name} +{ann} .* 4 +\d-\d-\d", table) for name in pair)
    document = panda_json("tournament", "--watch", id)
    assert (document["status"], set(document["head_to_head"])) == ("finished", set(pair))
    assert [row["games"] for row in document["items"]] == [4, 4]
    assert panda_json("leaderboard", "--top", 1)["items"] == panda_json("leaderboard")["items"][:1]
    for address in (f"/tournaments/{id}", f"/api/v1/tournaments/{id}/replays"):
        replay = panda_json("replay", ArenaClient().url.removeprefix("http://") + address, "--game", 4)
        assert replay["id"].startswith(id)


def test_a_gauntlet_gives_its_challengers_record_and_no_ranks(pair):
    told = panda("tournament", *pair, "--format", "gauntlet", "--rounds", 1, "--seed", 1).stdout
    assert told.startswith("bot ") and "points interval" in told
    assert re.search(rf"The challenger, {pair[0]}, won \d, .* \(95% interval: \d+% to \d+%\)", told)
    assert re.search(r"They are not rated\. .*seed", told)


def test_every_setting_reaches_the_arena(pair):
    settings = {"name": "Cup", "format": "gauntlet", "rounds": 1, "seed": "7", "grace_s": 0, "reserve_ms": 0}
    options = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    document = panda_json("tournament", *pair, *options, "--duplicate", "--rules", '{"bonus_turn": false}')
    assert document.items() >= (settings | {"duplicate": True, "rated": False, "games_played": 2}).items()
    assert document["rules"]["bonus_turn"] is False


def test_a_tournament_outlives_ctrl_c_until_it_is_cancelled(pair, crowd):
    crowd.hold(pair[0])
    id = panda_json("tournament", *pair, "--rounds", 1000, "--timeout-ms", 30_000, "--no-wait")["id"]
    with subprocess.Popen(
        [*PANDA, "tournament", "--watch", id], stderr=subprocess.PIPE, text=True
    ) as watcher:
        assert id in watcher.stderr.readline()
        watcher.send_signal(signal.SIGINT)
        assert f"panda tournament --cancel {id}" in watcher.stderr.read()
    assert watcher.returncode == 130
    crowd.let_go(pair[0])
    assert "It was cancelled after" in panda("tournament", "--cancel", id).stdout


def test_an_empty_leaderboard_says_how_to_fill_it():
    assert "panda tournament --table-size 4" in panda("leaderboard", "--table-size", 4).stdout
    assert panda_json("leaderboard", "--table-size", 4) == {"items": []}


def test_on_windows_arguments_arrive_as_they_were_typed(monkeypatch, capsys):
    monkeypatch.setattr("click.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setenv("word", "expanded")
    monkeypatch.setattr("sys.argv", ["panda", "pa$word"])
    with pytest.raises(SystemExit):
        main()
    assert "'pa$word'" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_login_keeps_a_piped_key_and_never_shows_it(encoding):
    key = ArenaClient().sign_up(fresh("ann"))
    told = panda("login", input=f" {key.key}\r\n".encode(encoding)).output
    assert ArenaClient().me().name == key.name
    assert key.name in told and key.key not in told


@pytest.mark.parametrize(
    ("typed", "message"), [("wrong", "ask the arena's admin"), ("", "No key was given"), ("é b", "no key")]
)
def test_a_refused_login_leaves_the_kept_key(ann, typed, message):
    assert message in panda("login", input=typed, status=1).stderr
    assert ArenaClient().me().name == ann


def at_a_terminal(*args, prompt, answer, before=""):
    """Types the answer at the prompt, and gives all that the terminal showed."""
    ours, theirs = os.openpty()
    command, shown = [*PANDA[:-1], before + PANDA[-1], *args], b""
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True):
        os.close(theirs)
        with (
            os.fdopen(ours, "r+b", buffering=0) as terminal,
            suppress(OSError),
        ):  # Reading fails once it has ended.
            while prompt.encode() not in shown:
                shown += terminal.read(4096)
            terminal.write(f"{answer}\n".encode())
            while more := terminal.read(4096):
                shown += more
    return shown.decode()


def test_login_at_a_terminal_does_not_echo_the_key():
    key = ArenaClient().sign_up(fresh("ann"))
    shown = at_a_terminal("login", prompt="not shown):", answer=key.key)
    assert f"Logged in as {key.name}" in shown and key.key not in shown


def test_a_taken_name_points_to_login_and_the_admin():
    told = panda("signup", ArenaClient().sign_up(fresh("ann")).name, status=1).stderr
    assert "panda login" in told and "admin" in told


def test_submit_suggests_a_short_gauntlet(pair, crowd):
    told = panda("submit", pair[0], crowd.url(pair[0])).stdout
    first, *opponents = re.search(r"panda tournament (.*) --format gauntlet --rounds 5$", told)[1].split()
    assert first == pair[0] and first not in opponents and 1 <= len(opponents) <= 4
    assert {ArenaClient().bot(name).status for name in opponents} == {"active"}


def test_a_big_tournament_of_everyone_is_asked_about_at_a_terminal(ann, pair):
    smaller = "import sdk.cli.tournament as t; t.BIG_TOURNAMENT_GAMES = 1; "
    shown = at_a_terminal("tournament", prompt="Start it?", answer="n", before=smaller)
    assert re.search(r"about [\d,]+ games among \d+ bots", shown) and "Aborted" in shown
    assert ann not in [one.owner for one in ArenaClient().tournaments()]


@pytest.mark.parametrize("format", ["round_robin", "sampled", "gauntlet"])
def test_the_size_that_is_shown_first_is_the_arenas(pair, crowd, monkeypatch, format):
    monkeypatch.setattr("sdk.cli.tournament.BIG_TOURNAMENT_GAMES", 1)
    panda("submit", third := fresh("coon"), crowd.url(third))
    told = panda("tournament", *pair, third, "--format", format, "--rounds", 1).stderr
    assert re.search(r"about (\d+) games", told)[1] == re.search(r"(\d+) rated games", told)[1]


def test_a_script_is_not_asked_about_a_big_tournament(pair, monkeypatch):
    start = ArenaClient.start_tournament  # Other tests' bots are on this arena, and must stay out of it.
    monkeypatch.setattr(ArenaClient, "start_tournament", lambda client, _: start(client, pair, rounds=1))
    monkeypatch.setattr("sdk.cli.tournament.BIG_TOURNAMENT_GAMES", 1)
    told = panda("tournament").output
    assert "big tournament" in told and "Finished" in told and "Start it?" not in told


@pytest.fixture
def played(pair):
    """The id of a finished tournament of four games between the pair."""
    client = ArenaClient()
    return client.wait(client.start_tournament(pair, rounds=2, seed=1).id).id


def test_a_tournament_and_a_bot_give_their_games_by_any_address(arena, pair, played):
    def ids(source, most=100):
        return sorted(replay.id for replay in GameSource(source, most))

    games = ids(f"{arena}/tournaments/{played}")
    assert len(set(games)) == 4
    for path in (f"tournaments/{played}/games", f"tournaments/{played}/replays", f"bots/{pair[0]}/games"):
        assert ids(f"{arena}/api/v1/{path}") == games
    assert ids(f"{arena}/games/{games[2]}") == [games[2]]

    stats = panda_json("stats", f"{arena.removeprefix('http://')}/bots/{pair[1].upper()}#games", "--games", 3)
    assert (stats["games"], stats["items"][0]["bot"]) == (3, pair[1])
    assert "no games" in panda("stats", f"{arena}/bots/{pair[0]}?result=fault", status=1).stderr
    assert "no bot of this name" in panda("stats", f"{arena}/bots/nobody", status=1).stderr


def test_a_bots_games_are_listed_filtered_and_fetched(pair, played):
    row = ArenaClient().standings(played).items[-1]
    losses = panda_json("games", row.bot.upper(), "--result", "loss", "--replay", "losses.jsonl")["items"]
    assert [replay.id for replay in GameSource("losses.jsonl", 9)] == [game["id"] for game in losses]
    assert len(losses) == row.losses > 0
    assert len(panda_json("games", pair[0], "--opponent", pair[1], "--version", 1)["items"]) == 4
    told = panda("games", pair[0], "--last", 3)
    assert len(re.findall(rf" (win|draw|loss) +\d+-\d+ +{pair[1]}", told.stdout)) == 3
    assert "\n\nTo retell one: panda replay http" in told.stdout
    assert "the newest 3" in told.stderr

    assert "no such games" in panda("games", row.bot, "--result", "fault", "--replay", "losses.jsonl").stdout
    assert len(list(GameSource("losses.jsonl", 9))) == row.losses
    assert "is not a replay" in panda("games", row.bot, "--replay", write("a.py", FIRST), status=2).stderr
    assert panda_json("faults", row.bot) == {"items": []}
