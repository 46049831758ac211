"""The first release's client, command and bot server work with today's arena."""

from tests.arena_in_parts import ArenaInParts

PROGRAM = """
import sys
import sdk
from sdk import ArenaClient
from sdk.cli import main

url, bot_url, released_code = sys.argv[1:]
assert sdk.__file__.startswith(released_code)
arena = ArenaClient(url, "")
key = arena.sign_up("veteran").key
arena.submit("rocky", bot_url)
arena.submit("bandit", bot_url, description="The same code.")
assert arena.submit("bandit", bot_url, label="Again").version == 2
assert arena.check_bot("rocky").ok
assert [bot.name for bot in arena.me().bots] == [bot.name for bot in arena.bots(owner="veteran")]

id = arena.wait(arena.start_tournament(["rocky", "bandit"], rounds=1).id).id
assert [found.id for found in arena.tournaments()] == [id]
assert [(row.games, row.faults) for row in arena.standings(id).items] == [(2, 0), (2, 0)]
assert [row.games for row in arena.leaderboard()] == [2, 2]
assert arena.standings_csv(id).splitlines()[0].startswith(
    "rank,bot,version,owner,rating,rating_low,rating_high,games,wins,draws,losses,points,mean_score,faults,"
    "forfeits,withdrawn,latency_p50_ms,latency_p95_ms"
)
games = list(arena.bot_games("rocky"))
assert [arena.game(game.id) for game in games] == list(arena.tournament_games(id))
assert {arena.replay(game.id).id for game in games} == {replay.id for replay in arena.replays(id)}
assert [version.label for version in arena.versions("bandit")] == ["Again", None]
assert not list(arena.faults("rocky")) and not arena.freeze_status().frozen
arena.retire_bot("bandit")
main(["leaderboard", "--arena", url])
"""


def test_a_program_written_against_the_first_release_still_works(commands, released_code):
    arena, old = ArenaInParts(commands), {"PYTHONPATH": str(released_code)}
    serve = "from sdk.cli import main; main(['serve', 'cautious', '--port', '0'])"
    bot_url = commands.run("python", "-uc", serve, **old).wait_for(r"at (http://\S+)")[1]
    program = commands.run("python", "-c", PROGRAM, arena.admin().url, bot_url, released_code, **old)
    assert program.process.wait(120) == 0, program.output
    assert "rocky" in program.output
