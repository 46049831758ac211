"""Reads the requests that a seat is sent, and turns them into what its bot is given."""

from codecs import BOM_UTF8
from functools import lru_cache
from typing import Any

import msgspec

from engine import Action, Card, Event, IllegalAction, Rules, RulesError
from sdk.authoring.decision import Decision, GameInfo, GameOver
from sdk.protocol import wire

MAX_REQUEST_BYTES = 1024 * 1024
MAX_GAME_ID_CHARS = 200
MAX_HISTORY_EVENTS = 20_000

Request = wire.DecideRequest | wire.GameOverRequest

_decode = msgspec.json.Decoder(Request).decode


class BadRequest(ValueError):
    """This is no request of the protocol."""


def read_request(body: bytes) -> Request:
    try:
        request: Request = _decode(body.removeprefix(BOM_UTF8))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadRequest(f"This is not a request of the bot protocol: {error}.") from None
    if request.protocol != wire.PROTOCOL:
        raise BadRequest(f"This bot speaks protocol {wire.PROTOCOL}, not {request.protocol}.")
    if len(request.game.id) > MAX_GAME_ID_CHARS:
        raise BadRequest(f"The game's id is over {MAX_GAME_ID_CHARS} characters.")
    return request


class SeatReader:
    """Turns one seat's successive requests into Decisions, and adds up their events into its history.

    A Decision's history is either whole or, if this reader has missed part of the game, empty.
    """

    __slots__ = ("_answered", "_end", "_number", "_start", "_told")

    def __init__(self) -> None:
        self._number = 0
        self._told: list[Event] = []
        """The history as of the latest request; empty once part of it was missed."""
        self._answered = 0
        """How much of it came before that request."""
        self._start = self._end = (0, 0)
        """The turn and the size of the deck, before and after that request's events."""

    def read(self, body: bytes) -> Decision:
        request = read_request(body)
        if not isinstance(request, wire.DecideRequest):
            raise BadRequest("This request asks for no decision.")
        return self.decision(request)

    def decision(self, request: wire.DecideRequest) -> Decision:
        game, asked = _game_info(request.game), request.decision
        legal_actions = _legal_actions(request)
        events = list(map(wire.event_from_wire, request.events))
        view = wire.view_from_wire(request, game.rules, self._history(request, events))
        return Decision(
            game, request.seat, asked.number, asked.kind, asked.reserve_ms, view, events, legal_actions,
            _memory(request), request.last,
        )  # fmt: skip

    def _history(self, request: wire.DecideRequest, events: list[Event]) -> list[Event]:
        if request.history is not None:
            self._told = []  # The seat's later requests bring their own.
            return list(map(wire.event_from_wire, request.history))
        number, step = request.decision.number, request.decision.number - self._number
        if number != 1 and step < 0:
            return []  # A straggler, which must not disturb what came after it.
        # After a fault, the events of the request that failed are sent again.
        is_next = step == 1 and not (request.last and request.last.fault)
        # The numbers alone may fit by chance, if another process saw a game begin afresh under this id.
        start = _turn_and_deck_before(request)
        if number != 1 and step <= 1 and self._told and start == (self._end if is_next else self._start):
            if is_next:
                self._answered = len(self._told)
            self._told[self._answered :] = events
        else:
            from_the_deal = number == 1 or any(event.turn == 1 for event in events)
            self._answered, self._told = 0, events.copy() if from_the_deal else []
        if len(self._told) > MAX_HISTORY_EVENTS:
            self._told = []
        self._number, self._start, self._end = number, start, (request.state.turn, request.state.deck)
        return self._told.copy()


def _turn_and_deck_before(request: wire.DecideRequest) -> tuple[int, int]:
    """Work out the turn and the size of the deck as they were before this request's events."""
    turn, deck = request.state.turn, request.state.deck
    for event in request.events:
        if event.type == "turn":
            turn -= 1
        elif event.type in ("draw", "reveal"):
            deck += event.count or 1
    return turn, deck


def read_game_over(request: wire.GameOverRequest) -> GameOver:
    events = list(map(wire.event_from_wire, request.events))
    return GameOver(_game_info(request.game), request.seat, events, _memory(request), request.result)


def _legal_actions(request: wire.DecideRequest) -> tuple[Action, ...]:
    if not request.legal_actions:
        raise BadRequest("The request has no legal action.")
    try:
        return tuple([Action.from_id(action.id) for action in request.legal_actions])
    except IllegalAction as error:
        raise BadRequest(str(error)) from None


def _memory(request: Request) -> Any:
    if request.memory == wire.NULL:
        return None
    try:
        return msgspec.json.decode(request.memory)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadRequest(f"The request's memory can't be read: {error}.") from None


def _game_info(game: wire.WireGameInfo) -> GameInfo:
    return _shared_game_info(game.id, game.players, game.timeout_ms, bytes(game.rules))


@lru_cache(maxsize=16)
def _shared_game_info(id: str, players: int, timeout_ms: int, rules: bytes) -> GameInfo:
    return GameInfo(id, players, timeout_ms, _rules(rules))


class _KnownCardRule(msgspec.Struct, omit_defaults=True):
    count: int
    points: list[int] | None = None


class _KnownRules(msgspec.Struct):
    """The keys of the rules that this release knows. The protocol may gain more, which `Rules` refuses."""

    bonus_turn: bool = True
    deck: dict[Card, _KnownCardRule] = {}


@lru_cache(maxsize=16)
def _rules(text: bytes) -> Rules:
    try:
        return Rules.from_dict(msgspec.to_builtins(msgspec.json.decode(text, type=_KnownRules)))
    except (msgspec.DecodeError, UnicodeError, RecursionError, RulesError) as error:
        raise BadRequest(f"The request's rules can't be read: {error}") from None
