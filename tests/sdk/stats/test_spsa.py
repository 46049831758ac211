"""The search itself, on made-up results with about the noise of real games."""

from random import Random

from sdk.stats.spsa import ParamRange, Spsa

RANGES = [
    ParamRange("risk", 0.0, 1.0, start=0.1),
    ParamRange("draw", 1, 6, start=6),
    ParamRange("bold", False, True, start=False),
    ParamRange("idle", -5.0, 5.0, start=0),
]


def searched(strength, seed, trials=400):
    search, noise = Spsa(RANGES, trials, str(seed)), Random(f"noise {seed}")
    for _ in range(trials // 10):
        for trial in [search.new_trial() for _ in range(10)]:
            search.add(trial, strength(**trial.first) - strength(**trial.second) + noise.gauss(0, 0.3))
    return search


def test_a_planted_optimum_is_found_and_only_its_parameters_matter():
    def strength(risk, draw, bold, idle):
        return -((risk - 0.65) ** 2) - 0.1 * abs(draw - 3) + 0.15 * bold

    for seed in range(5):
        search = searched(strength, seed)
        best = search.best()
        assert abs(best["risk"] - 0.65) < 0.15
        assert (best["draw"], best["bold"]) == (3, True)
        assert [type(value) for value in best.values()] == [float, int, bool, float]
        assert set(search.mattered()) == {"risk", "draw", "bold"}


def test_a_parameter_that_starts_at_its_best_still_matters():
    assert searched(lambda idle, **_: -0.03 * idle**2, seed=1).mattered() == ["idle"]


def test_noise_alone_seldom_makes_a_parameter_matter():
    assert sum(bool(searched(lambda **_: 0, seed, trials=100).mattered()) for seed in range(60)) <= 6
