import json

from engine import Game
from engine.rules import TABLE_SIZES
from sdk.bots import cautious, counting
from sdk.bots.self_play import play_out
from sdk.referee.replay import replay_of_actions
from sdk.review.habits import Cost
from sdk.review.versions import CHAMPION_STYLE, VersionReview, counts_of, much_costlier


def takes_every_bust(decision):
    return "bust" if decision.kind == "bust" else counting(decision)


def games_of(bot, count):
    for seed in map(str, range(count)):
        actions = play_out(Game(2, seed), [bot, cautious])
        yield replay_of_actions(seed, seed, ["mine", "other"], map(str, actions)), 0


def test_a_planted_habit_is_gained_and_then_mended():
    sound, flawed = VersionReview(1, games_of(counting, 3)), VersionReview(2, games_of(takes_every_bust, 14))
    review = flawed.compared_with(sound.summary())
    assert (review.gained, review.mended) == (["Takes a bust that it should save"], [])
    blammos = next(row for row in review.style[:8] if row.measure == "Blammo played")
    assert blammos.own < 0.5 < blammos.before and blammos.champion > 0.5
    assert sound.compared_with(flawed.summary()).mended == ["Takes a bust that it should save"]


def test_a_change_within_the_noise_is_not_named():
    costs = {"noisy": Cost(3, 1.1), "sure": Cost(3, 0.3), "tiny": Cost(0.1, 0.01), "kept": Cost(3, 0.1)}
    assert much_costlier(costs, {"kept": Cost(2, 0.1)}) == ["sure"]


def test_champions_figures_have_every_measure_at_every_table():
    ((replay, _),) = games_of(counting, 1)
    stored = json.loads(CHAMPION_STYLE.read_text())
    assert {int(size): means.keys() for size, means in stored.items()} == dict.fromkeys(
        TABLE_SIZES, counts_of(replay)[0].keys()
    )
