"""The JSON of protocol 1. Readers ignore unknown keys, so keys may be added but never changed."""

from dataclasses import fields
from enum import StrEnum
from functools import cache, lru_cache
from typing import Any

from msgspec import Raw, Struct, field
from msgspec.structs import asdict

import engine
from engine import Card, Kind, Phase, PlayerView, Result, Source, Token

PROTOCOL = 1
NULL = Raw(b"null")

DEFAULT_TIMEOUT_MS = 1000
MIN_TIMEOUT_MS = 50
MAX_TIMEOUT_MS = 30_000
DEFAULT_RESERVE_MS = 5000
MAX_RESERVE_MS = 60_000
DEFAULT_MAX_GAMES = 4
MOST_GAMES_AT_ONCE = 256

_CACHED_EVENTS = 2048
"""How many converted events are kept: enough for those that recur. More would slow garbage collection."""


class Fault(StrEnum):
    TIMEOUT = "timeout"
    UNREACHABLE = "unreachable"
    BAD_STATUS = "bad_status"
    BAD_REPLY = "bad_reply"
    ILLEGAL_ACTION = "illegal_action"


def fault_label(fault: str) -> str:
    """Name a fault for people. `bad_status` is also an exception or a crash, which has no HTTP status."""
    return "crash or error" if fault == Fault.BAD_STATUS else fault


class WireAction(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str
    type: str
    card: Card | None = None
    token: Token | None = None
    target: int | None = None
    take: str | None = None
    stash: tuple[Card, ...] | None = None


class WireEvent(Struct, frozen=True, omit_defaults=True, gc=False):
    type: str
    seat: int | None = None
    turn: int | None = None
    bonus: bool | None = None
    target: int | None = None
    source: Source | None = field(default=None, name="from")
    card: Card | None = None
    token: Token | None = None
    take: str | None = None
    bust: bool | None = None
    count: int | None = None
    face_up: bool | None = None
    cards: tuple[Card, ...] | None = None
    scores: tuple[int, ...] | None = None
    ranks: tuple[int, ...] | None = None


class Pending(Struct, omit_defaults=True):
    thief: int | None = None
    source: Source | None = field(default=None, name="from")
    card: Card | None = None
    matched: int | None = None


class State(Struct):
    turn: int
    active: int
    phase: Phase
    bonus: bool
    bonus_earned: bool
    last_roll: Token
    tokens: tuple[Token, ...]
    taken: tuple[Token, ...]
    doubled: tuple[Token, ...]
    pending: Pending | None
    deck: int
    discard: dict[Card, int]
    hand: dict[Card, int]
    face_down: dict[Card, int]
    players: list[PlayerView]


class WireGameInfo(Struct):
    id: str
    players: int
    timeout_ms: int
    rules: Raw
    """The rules as JSON. They are the same in every request of a game, so they are encoded once."""


class DecisionInfo(Struct):
    number: int
    kind: Kind
    reserve_ms: int


class Last(Struct):
    """How this seat's previous request went."""

    latency_ms: int
    fault: Fault | None


class DecideRequest(Struct, tag_field="type", tag="decide", omit_defaults=True):
    protocol: int
    game: WireGameInfo
    seat: int
    decision: DecisionInfo
    state: State
    events: list[WireEvent]
    legal_actions: list[WireAction]
    memory: Raw
    last: Last | None
    history: list[WireEvent] | None = None
    """All of the seat's events since the deal. Only a seat that has asked for them is sent this key."""


class GameOverRequest(Struct, tag_field="type", tag="game_over"):
    protocol: int
    game: WireGameInfo
    seat: int
    events: list[WireEvent]
    memory: Raw
    result: Result


@cache
def action_to_wire(action: engine.Action) -> WireAction:
    return WireAction(
        action.id, action.type, action.card, action.token, action.target, action.take, action.stash or None
    )


_events: dict[int, tuple[WireEvent, engine.Event]] = {}
"""Converted events, by `id()`, since hashing one is slow. Holding the event stops its id being reused."""


def event_to_wire(event: engine.Event) -> WireEvent:
    if (known := _events.get(id(event))) is None:
        if len(_events) >= _CACHED_EVENTS:
            _events.clear()
        facts = {fact.name: getattr(event, fact.name) for fact in fields(event)}
        known = _events[id(event)] = WireEvent(**facts), event
    return known[0]


_TAKEN: dict[str | None, Any] = {name: name for name in (*Card, *Token)}


@lru_cache(maxsize=_CACHED_EVENTS)
def event_from_wire(event: WireEvent) -> engine.Event:
    facts = asdict(event)
    facts["take"] = _TAKEN.get(event.take, event.take)
    return engine.Event(**facts)


def state_to_wire(view: engine.View) -> State:
    pending = None
    if isinstance(view.pending, engine.Steal):
        pending = Pending(view.pending.thief, view.pending.source, view.pending.card)
    elif view.pending:
        pending = Pending(card=view.pending.card, matched=view.pending.matched)
    return State(
        view.turn, view.active, view.phase, view.bonus, view.bonus_earned, view.last_roll,
        view.tokens, view.taken, view.doubled, pending,
        view.deck, view.discard, view.hand, view.face_down, view.players,
    )  # fmt: skip


def view_from_wire(request: DecideRequest, rules: engine.Rules, events: list[engine.Event]) -> engine.View:
    state = request.state
    pending: Any = state.pending
    match pending:
        case None:
            pass
        case Pending(thief=int(thief), source=Source() as source, card=card):
            pending = engine.Steal(thief, request.seat, source, card)
        case Pending(card=Card() as card, matched=int(matched)):
            pending = engine.Mask(card, matched)
    return engine.View(
        request.seat, rules, request.decision.kind,
        state.turn, state.active, state.phase, state.bonus, state.bonus_earned, state.last_roll,
        state.tokens, state.taken, state.doubled, pending,
        state.deck, state.discard, state.hand, state.face_down, state.players, events,
    )  # fmt: skip
