import json
from itertools import product

import pytest

from engine import Game, Rules, score
from engine.cards import card_map
from sdk.referee.replay import ReplayPlayer
from sdk.viewer.frames import seat_names, viewer_data
from sdk.viewer.narration import describe
from tests.sdk.viewer.games import NAMES, RandomPlayer, frames_for, refereed

SILENT = ("pass", "end_turn")


@pytest.fixture(scope="module", params=product((2, 3, 4), range(6)), ids=str)
def seated(request):
    """A game's replay, and one of its seats."""
    players, seed = request.param
    return refereed(players, seed), seed % players


def tables_at_decisions(replay, viewpoint):
    """The game wherever the engine rests, with the table that the viewpoint is shown there."""
    shown = [frame["table"] for frame in frames_for(replay, viewpoint) if frame["type"] not in SILENT]
    game = Game(len(replay.players), replay.seed, Rules.from_dict(replay.rules))
    for move in replay.actions:
        yield game, shown[len(game.events) - game.players]
        game.apply(move.action)


def unseen(count):
    return card_map(("hidden",) * count)


def test_the_table_is_the_engines_at_every_decision(seated):
    replay, _ = seated
    for game, table in tables_at_decisions(replay, None):
        views = [game.view(seat, since=len(game.events)) for seat in range(game.players)]
        for fact in ("turn", "active", "bonus", "tokens", "taken", "discard"):
            assert table[fact] == getattr(views[0], fact)
        assert table["deck"] == unseen(views[0].deck)
        assert table["die"] in (views[0].last_roll, None)
        assert table["bust"] == (views[0].phase == "bust")
        stashes = []
        for seat, view in enumerate(views):
            up = view.players[seat].face_up
            assert (table[f"hand{seat}"], table[f"face_down{seat}"]) == (view.hand, view.face_down)
            assert table[f"face_up{seat}"] == up
            stashes.append(
                {card: up.get(card, 0) + view.face_down.get(card, 0) for card in up | view.face_down}
            )
        assert tuple(table["scores"]) == score(stashes)


def test_a_seat_is_shown_the_cards_and_scores_of_its_view_alone(seated):
    replay, viewpoint = seated
    for game, table in tables_at_decisions(replay, viewpoint):
        view = game.view(viewpoint, since=len(game.events))
        for seat, player in enumerate(view.players):
            own = seat == viewpoint
            assert table[f"hand{seat}"] == (view.hand if own else unseen(player.hand))
            assert table[f"face_down{seat}"] == (view.face_down if own else unseen(player.face_down))
        in_sight = [player.face_up for player in view.players]
        for card, count in view.face_down.items():
            in_sight[viewpoint][card] = in_sight[viewpoint].get(card, 0) + count
        assert tuple(table["scores"]) == score(in_sight)


def test_a_seat_is_told_its_own_events_and_no_one_elses_moves(seated):
    replay, viewpoint = seated
    players, frames = len(replay.players), frames_for(replay, viewpoint)[1:]
    events = replay.play_back().view(viewpoint).events[players:]
    told = [frame for frame in frames if not (frame["type"] in SILENT and frame["seat"] == viewpoint)]
    assert [frame["text"] for frame in told] == [describe(event, NAMES[:players]) for event in events]
    for frame, event in zip(told, events, strict=True):
        if event.type in ("draw", "stash", "steal") and not (event.cards or event.card):
            assert {card for transfer in frame["transfers"] for card in transfer.cards} == {"hidden"}
    notes = [frame["decision"]["note"] for frame in frames if "decision" in frame]
    assert notes == [move.note for move in replay.actions if move.seat == viewpoint]


def test_the_full_view_shows_every_move_even_a_declined_reaction():
    replay = refereed(4, 1)
    decided = [frame for frame in frames_for(replay) if "decision" in frame]
    assert [(frame["seat"], frame["decision"]) for frame in decided] == [
        (move.seat, {"ms": move.ms, "note": move.note}) for move in replay.actions
    ]
    assert any("lets the stop stand" in frame["text"] for frame in decided)


def test_faults_are_counted_up_to_the_forfeit():
    frames = frames_for(refereed([RandomPlayer(0), RandomPlayer(1, faults=(2, 4, 5))]))
    faulty = [frame for frame in frames if "fault" in frame.get("decision", {})]
    assert [frame["table"]["status1"] for frame in faulty] == ["1 fault", "2 faults", "Forfeited"]
    assert faulty[2]["decision"]["fault"] == "Bad reply: the default was played, and the game is forfeited."
    later = [frame["decision"] for frame in frames[frames.index(faulty[2]) + 1 :] if "decision" in frame]
    assert {"ms": None} in later
    assert (frames[-1]["table"]["verdict"], frames[-1]["table"]["ranks"]) == ("rocky wins by forfeit", (1, 2))


def test_a_seat_learns_of_anothers_forfeit_only_with_the_result():
    *before, last = frames_for(refereed([RandomPlayer(0), RandomPlayer(1, faults=(1, 2, 3))]), viewpoint=0)
    assert "status1" not in before[-1]["table"]
    assert last["table"]["status1"] == "Forfeited"


def test_a_withdrawn_bot_is_marked_from_the_deal():
    frames = frames_for(refereed([None, RandomPlayer(1), RandomPlayer(2)]))
    assert (frames[0]["type"], frames[0]["table"]["status0"]) == ("deal", "Withdrawn")


@pytest.mark.parametrize("viewpoint", [None, 0])
@pytest.mark.parametrize(
    ("players", "reason", "verdict"),
    [
        ([RandomPlayer(0), None], "bandit was withdrawn", "rocky wins by forfeit"),
        ([None, None], "rocky and bandit were withdrawn", "Everyone forfeited"),
    ],
)
def test_a_game_in_which_no_one_was_asked_has_no_play_and_no_score(players, reason, verdict, viewpoint):
    (frame,) = frames_for(refereed(players), viewpoint)
    assert frame["text"] == f"No game was played: {reason}."
    assert [frame["table"][key] for key in ("verdict", "scores", "status1")] == [verdict, None, "Withdrawn"]


def test_when_all_forfeit_no_one_comes_first():
    table = frames_for(refereed([RandomPlayer(seat, faults=(1, 2, 3)) for seat in range(2)]))[-1]["table"]
    assert (table["verdict"], table["ranks"], table["winners"]) == ("Everyone forfeited", None, [])


def test_a_seat_is_shown_the_final_scoring_but_no_other_hand():
    replay = refereed(4, 2)
    everything, (*_, before, last) = frames_for(replay)[-1]["table"], frames_for(replay, 0)
    assert "hidden" in before["table"]["face_down1"]
    for key in ("points", *(f"face_down{seat}" for seat in range(4))):
        assert last["table"][key] == everything[key]
    assert tuple(map(sum, last["table"]["points"])) == replay.result.scores
    assert {card for seat in (1, 2, 3) for card in last["table"][f"hand{seat}"]} == {"hidden"}


def test_equal_scores_share_the_win():
    worthless = {card: {"points": [0, 0, 0]} for card in ("shiny", "yum_yum", "feesh", "mmm_pie", "nanners")}
    replay = refereed(3, rules=Rules(deck=worthless | {"blammo": {"count": 0}}))
    assert frames_for(replay)[-1]["table"]["verdict"] == "rocky, bandit and moonpie share the win"


@pytest.mark.parametrize("viewpoint", [None, 0])
def test_the_last_frame_has_the_true_result(viewpoint):
    replay = refereed(4, 2)
    table = frames_for(replay, viewpoint)[-1]["table"]
    assert (table["scores"], table["ranks"]) == (replay.result.scores, replay.result.ranks)


def test_one_bot_in_several_seats_is_told_apart():
    replay = refereed(4)
    replay.players = [ReplayPlayer("a", 1), ReplayPlayer("a", 2), ReplayPlayer("a", 2), ReplayPlayer("b", 3)]
    assert seat_names(replay) == ["a v1", "a #1", "a #2", "b"]


def test_the_views_share_the_frames_that_look_alike():
    data = viewer_data(refereed(4))
    assert len(data["frames"]) < sum(len(view["frames"]) for view in data["views"]) / 2
    assert len(json.dumps(data, separators=(",", ":"))) < 200_000
