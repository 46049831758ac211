"""A game in play."""

from collections.abc import Callable
from random import Random
from typing import Self

from engine import events, plays, steals, tokens, turns
from engine.actions import ACTIONS, Action, IllegalAction, Kind
from engine.chance import Chance
from engine.events import Event
from engine.legal import legal_actions
from engine.position import Mask, Position, Steal
from engine.rules import STANDARD, Rules
from engine.sampling import sample_position
from engine.scoring import Result
from engine.view import View, view_of


class Game:
    """A pure function of its rules, its seed and the actions applied.

    It plays on by itself wherever there is only one legal action, so it always rests at a real choice
    or at the end. The seeds `7` and `"7"` are the same.
    """

    __slots__ = ("_position", "legal_actions")

    legal_actions: tuple[Action, ...]
    """The default comes first. Empty once the game is over."""

    def __init__(self, players: int = 2, seed: int | str = 0, rules: Rules = STANDARD) -> None:
        rules.check_table(players)
        self._position = turns.deal(players, rules, Chance(str(seed)))
        self._play_on()

    @classmethod
    def sample(cls, view: View, rng: Random) -> Self:
        """A whole game that agrees with all that one seat knows, its events included.

        The hidden cards and all chance to come are drawn from `rng`. An impossible view is a ValueError.
        """
        return cls._at(sample_position(view, rng))

    @classmethod
    def _at(cls, position: Position) -> Self:
        game = cls.__new__(cls)
        game._position = position
        game._play_on()
        return game

    @property
    def players(self) -> int:
        return len(self._position.hands)

    @property
    def rules(self) -> Rules:
        return self._position.rules

    @property
    def seat(self) -> int:
        """Who is asked."""
        return self._position.seat

    @property
    def kind(self) -> Kind:
        """What they are asked."""
        return self._position.kind

    @property
    def events(self) -> list[Event]:
        """All that has happened, with nothing hidden. Don't change the list."""
        return self._position.events

    @property
    def result(self) -> Result | None:
        return self._position.result

    def apply(self, action: Action | str) -> None:
        """Play a legal action, or the one with this id. Anything else raises IllegalAction."""
        chosen = ACTIONS.get(action) if isinstance(action, str) else action
        if chosen is None or chosen not in self.legal_actions:
            legal = ", ".join(map(str, self.legal_actions)) or "nothing: the game is over"
            raise IllegalAction(f"{str(action)!r:.80} is not legal now. Legal: {legal}.")
        _STEPS[chosen.type](self._position, chosen)
        self._play_on()

    def view(self, seat: int, since: int = 0) -> View:
        """What a seat knows. `since` leaves out so many of the first events."""
        if not 0 <= seat < len(self._position.hands):
            raise ValueError(f"There is no seat {seat} at a table of {self.players}.")
        return view_of(self._position, seat, since)

    def copy(self) -> "Game":
        """A game that goes on apart from this one, with the same deck and the same dice to come."""
        game = Game.__new__(Game)
        game._position = self._position.copy()
        game.legal_actions = self.legal_actions
        return game

    __copy__ = copy

    def _play_on(self) -> None:
        position = self._position
        while len(legal := legal_actions(position)) == 1:
            _STEPS[legal[0].type](position, legal[0])
        self.legal_actions = legal


def _stop(position: Position, action: Action) -> None:
    position.events.append(events.act(position.seat, action))
    turns.stop(position)


def _bust(position: Position, action: Action) -> None:
    position.events.append(events.act(position.seat, action))
    turns.bust(position)


def _decline(position: Position, action: Action) -> None:
    """Only holders of a card are asked about it, so declining must leave no event."""
    if isinstance(position.pending, Steal):
        steals.succeed(position, position.pending)
    elif isinstance(position.pending, Mask):
        tokens.offer_match(position, position.pending)
    else:
        turns.offer_yum_yum(position)


_STEPS: dict[str, Callable[[Position, Action], None]] = {
    "roll": lambda position, _: turns.roll(position),
    "stop": _stop,
    "bust": _bust,
    "play": plays.play,
    "resolve": tokens.resolve,
    "skip": tokens.spend,
    "match": tokens.match,
    "pass": _decline,
    "end_turn": lambda position, _: turns.end_turn(position),
}
