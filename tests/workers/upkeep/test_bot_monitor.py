from workers.upkeep.bot_monitor import probe_delay_s


def delays(**circumstances):
    return [probe_delay_s(failed, **circumstances) for failed in (0, 1, 2, 3, 4, 5, 6, 7, 1000)]


def test_a_bot_that_a_game_waits_for_is_probed_every_ten_seconds_after_the_first_few():
    assert delays(is_waited_for=True, is_on_ladder=True) == [0, 1, 2, 4, 8, 10, 10, 10, 10]


def test_the_ladder_probes_less_and_less_often_down_to_once_an_hour():
    assert delays(is_waited_for=False, is_on_ladder=True) == [0, 1, 2, 4, 8, 10, 20, 40, 3600]


def test_a_bot_that_no_one_wants_is_left_alone():
    assert delays(is_waited_for=False, is_on_ladder=False) == [0, 1, 2, 4, 8, None, None, None, None]
