"""A tunnel or a load balancer that can't reach the bot for a moment is waited for, as the bot would be."""

import asyncio
from dataclasses import replace

import pytest

from sdk.referee.game import play_game
from sdk.transports.http.client import HttpClient
from tests.sdk.client.gateway import Gateway, says
from tests.sdk.referee.scripted import TERMS, Scripted


def first_move_behind(*script, setup=TERMS):
    """After its script the gateway answers 500, so that the game is short."""

    async def play(url):
        async with HttpClient() as client:
            return await play_game(setup, [client.player(url), Scripted()])

    with Gateway(*script, *[says(500)] * 3) as gateway:
        outcome = asyncio.run(play(gateway.url))
    return outcome.moves[0], outcome.faults[0]


@pytest.mark.parametrize("status", [429, 502, 503, 504, 521, 530])
def test_a_gateways_passing_error_is_no_fault(status):
    move, _ = first_move_behind(says(status, b"<html>"), says(200, {"action": "roll"}))
    assert (move.action, move.fault) == ("roll", None)


@pytest.mark.parametrize("status", [401, 404, 500, 501])
def test_the_bots_own_error_is_a_fault_at_once(status):
    move, _ = first_move_behind(says(status), says(200, {"action": "roll"}))
    assert move.fault == "bad_status"


def test_one_that_lasts_is_told_with_its_status_and_page():
    setup = replace(TERMS, timeout_ms=300, reserve_ms=0)
    _, report = first_move_behind(*[says(502, b"Bad gateway")] * 6, setup=setup)
    assert (report.fault, report.reply) == ("unreachable", "Bad gateway")
    assert "502" in report.detail
