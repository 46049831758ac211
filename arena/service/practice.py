"""Lets a visitor with no account play against house bots. The game's id is the only key to it.

The bots move within the visitor's request. A reply is made from the visitor's seat's view, and only once the
move is stored, so no one can look at what a move brings and then make another.
"""

import re
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import cast

from msgspec import to_builtins
from msgspec.structs import replace

from arena.core.errors import Conflict, Invalid, NotFound
from arena.service import rate_limits
from arena.service.concurrency import ConcurrencyLimit
from arena.service.context import Arena
from arena.store.practice import StoredPracticeGame
from engine import Action, Game, IllegalAction
from sdk.api_replies.games import CostlyMove, Hint, PracticeGame
from sdk.authoring.decision import Decision
from sdk.bots import HOUSE_BOTS
from sdk.bots.judge import judge
from sdk.bots.reasons import reason_for
from sdk.bots.self_play import PlainBot, SelfPlayGame, action_of
from sdk.referee.replay import Replay, replay_of_actions
from sdk.review.game import LEAST_POINTS, correction
from sdk.viewer.move_menu import move_menu
from sdk.viewer.move_words import describe_action
from sdk.viewer.seat_frames import latest_frame, seat_frames

VISITOR = 0
"""The visitor's seat."""

MAX_OPPONENTS = 3

_COSTLIEST_KEPT = 3
_ID = re.compile(r"[0-9a-f]{32}")
_REQUESTS = ConcurrencyLimit("practice moves", each=8, in_all=16)
_THINKING = threading.Lock()


def start(arena: Arena, opponents: list[str], address: str) -> PracticeGame:
    """Deal a game. The visitor moves first, so no bot thinks yet."""
    rate_limits.count_practice_game(arena, address)
    id, stored = secrets.token_hex(16), StoredPracticeGame(opponents, seed=secrets.token_hex(16))
    arena.store.practice.create(id, stored)
    return view_of(id, stored, _played_back(stored))


def find(arena: Arena, id: str, address: str) -> PracticeGame:
    stored = _stored(arena, id)
    with _turn_to_think(address):
        return view_of(id, stored, _played_back(stored))


def seat_names_of(arena: Arena, id: str) -> list[str]:
    return _seat_names(_stored(arena, id).opponents)


def shared_replay(arena: Arena, replay_id: str) -> Replay:
    stored = arena.store.practice.shared(replay_id) if _ID.fullmatch(replay_id) else None
    if stored is None:
        raise NotFound("There is no such replay. That of a practice game is kept for a week.")
    names = ["Visitor", *_seat_names(stored.opponents)[1:]]
    return replay_of_actions(replay_id, stored.seed, names, stored.actions)


def move(arena: Arena, id: str, number: int, action: str, address: str) -> PracticeGame:
    """Make the visitor's move of this number, and then the bots' until the visitor is asked again."""
    stored = _stored(arena, id)
    with _turn_to_think(address):
        table = _played_back(stored)
        decision = table.decision(VISITOR)
        if table.game.result or number != decision.number:
            raise _out_of_step(table.game)
        try:
            table.apply(action)
        except IllegalAction as error:
            raise Invalid.field("action", str(error)) from None
        moved = replace(
            stored,
            actions=[*stored.actions, action, *_let_bots_move(table, stored.opponents)],
            costliest_moves=_costliest_after(stored, decision, Action.from_id(action)),
        )
        view = view_of(id, moved, table, first_frame=latest_frame(decision.state) + 1)
    if not arena.store.practice.replace(id, stored, moved, view.replay_id):
        raise _out_of_step(None)
    return view


def hint(arena: Arena, id: str, address: str) -> Hint:
    """Give `champion`'s choice in the visitor's place, from what the visitor knows."""
    stored = _stored(arena, id)
    with _turn_to_think(address):
        table = _played_back(stored)
        if table.game.result:
            raise _out_of_step(table.game)
        decision = table.decision(VISITOR)
        judgement = judge(decision)
    return Hint(decision.number, judgement.best.action.id, judgement.reason(_seat_names(stored.opponents)))


def view_of(id: str, stored: StoredPracticeGame, table: SelfPlayGame, first_frame: int = 0) -> PracticeGame:
    game, decision, names = table.game, table.decision(VISITOR), _seat_names(stored.opponents)
    face_down = [game.view(seat).face_down for seat in range(game.players)] if game.result else []
    menu = None if game.result else move_menu(decision.state, decision.legal_actions, names)
    frames = seat_frames(decision.state, names, face_down)[first_frame:]
    return PracticeGame(
        id=id,
        opponents=stored.opponents,
        number=decision.number,
        legal_actions=[action.id for action in decision.legal_actions],
        result=game.result,
        costliest_moves=stored.costliest_moves if game.result else [],
        replay_id=sha256(id.encode()).hexdigest()[:32] if game.result else None,
        page={"first_frame": first_frame, "frames": frames, "menu": to_builtins(menu)},
    )


@contextmanager
def _turn_to_think(address: str) -> Iterator[None]:
    """Let a few requests wait and one compute, so that the others keep their threads and the interpreter."""
    with _REQUESTS.admit(address), _THINKING:
        yield


def _stored(arena: Arena, id: str) -> StoredPracticeGame:
    stored = arena.store.practice.get(id) if _ID.fullmatch(id) else None
    if stored is None:
        raise NotFound("There is no such practice game. One is kept for a day after its last move.")
    return stored


def _out_of_step(game: Game | None) -> Conflict:
    if game and game.result:
        return Conflict("This game is over.")
    return Conflict("That is not the move that this game waits for. It may have been made already.")


def _played_back(stored: StoredPracticeGame) -> SelfPlayGame:
    table = SelfPlayGame(Game(1 + len(stored.opponents), stored.seed))
    for action in stored.actions:
        table.apply(action)
    return table


def _let_bots_move(table: SelfPlayGame, opponents: Sequence[str]) -> list[str]:
    """Play until the visitor is asked or the game ends, and give the actions. The bots' notes are dropped."""
    game, actions = table.game, []
    while not game.result and game.seat != VISITOR:
        bot = cast(PlainBot, HOUSE_BOTS[opponents[game.seat - 1]])
        actions.append(str(action_of(bot(table.decision(game.seat)))))
        table.apply(actions[-1])
    return actions


def _costliest_after(stored: StoredPracticeGame, decision: Decision, played: Action) -> list[CostlyMove]:
    """Judge each move as it is made, so that the end of the game is no slower than any other move."""
    judgement, names = judge(decision), _seat_names(stored.opponents)
    better = correction(judgement, judgement.of(played))
    if (points_lost := better.margin - judgement.of(played).margin) < LEAST_POINTS:
        return stored.costliest_moves
    costly = CostlyMove(
        number=decision.number,
        turn=decision.state.turn,
        frame=latest_frame(decision.state),
        played=played.id,
        played_text=describe_action(played, names),
        better=better.action.id,
        better_text=describe_action(better.action, names),
        points_lost=round(points_lost, 2),
        reason=f"{reason_for(decision.state, better.action, names)}.",
    )
    return sorted([*stored.costliest_moves, costly], key=lambda move: -move.points_lost)[:_COSTLIEST_KEPT]


def _seat_names(opponents: Sequence[str]) -> list[str]:
    """Name the seats, and number the bots that have more than one."""
    return ["You"] + [
        name if opponents.count(name) == 1 else f"{name} {opponents[: place + 1].count(name)}"
        for place, name in enumerate(opponents)
    ]
