"""One seat's side of a game: builds its requests, and keeps its memory, faults and reserve of time."""

from dataclasses import dataclass
from functools import lru_cache

import msgspec

from engine import Game, Result, Rules
from engine.rules import STANDARD
from sdk.protocol import wire
from sdk.protocol.wire import DEFAULT_RESERVE_MS, DEFAULT_TIMEOUT_MS, PROTOCOL, Fault

FAULTS_TO_FORFEIT = 3

_encode = msgspec.json.Encoder().encode


@dataclass(frozen=True, slots=True)
class GameSetup:
    """Everything that defines a game, except its players."""

    id: str
    seed: str
    rules: Rules = STANDARD
    timeout_ms: int = DEFAULT_TIMEOUT_MS
    reserve_ms: int = DEFAULT_RESERVE_MS


class Seat:
    def __init__(self, setup: GameSetup, game: Game, index: int) -> None:
        self.index = index
        self.asked = 0
        self.faults = 0
        self.outage_ms = 0
        """The time spent on failing to reach the bot since it was last reached."""
        self.memory = wire.NULL
        self.gets_history = False
        self._game = game
        self._info = wire.WireGameInfo(setup.id, game.players, setup.timeout_ms, _rules_json(setup.rules))
        self._reserve_ms = setup.reserve_ms
        self._events_told = 0
        self._last: wire.Last | None = None

    @property
    def limit_ms(self) -> int:
        return self._info.timeout_ms + self._reserve_ms

    @property
    def has_forfeited(self) -> bool:
        return self.faults >= FAULTS_TO_FORFEIT

    def ask(self) -> bytes:
        """Build the request for the game's current decision."""
        game = self._game
        view = game.view(self.index, since=self._events_told)
        self.asked += 1
        return _encode(
            wire.DecideRequest(
                PROTOCOL,
                self._info,
                self.index,
                wire.DecisionInfo(self.asked, game.kind, self._reserve_ms),
                wire.state_to_wire(view),
                list(map(wire.event_to_wire, view.events)),
                list(map(wire.action_to_wire, game.legal_actions)),
                self.memory,
                self._last,
                list(map(wire.event_to_wire, game.view(self.index).events)) if self.gets_history else None,
            )
        )

    def ask_with_history(self) -> bytes:
        """Build that request again, with the whole history. The seat's later requests will have it too."""
        self.gets_history = True
        self.asked -= 1
        return self.ask()

    def answered(self, ms: int, fault: Fault | None) -> None:
        """Account for the request just made. Call it before the action is applied."""
        self._last = wire.Last(ms, fault)
        if ms > self._info.timeout_ms:
            self._reserve_ms = max(0, self.limit_ms - ms)
        if fault:
            self.faults += 1
            self.outage_ms = self.outage_ms + ms if fault is Fault.UNREACHABLE else 0
        else:
            self.outage_ms = 0
            self._events_told = len(self._game.events)

    def game_over(self, result: Result) -> bytes:
        events = list(map(wire.event_to_wire, self._game.view(self.index, self._events_told).events))
        return _encode(wire.GameOverRequest(PROTOCOL, self._info, self.index, events, self.memory, result))


@lru_cache(maxsize=64)
def _rules_json(rules: Rules) -> msgspec.Raw:
    return msgspec.Raw(_encode(rules.to_dict()))
