"""`Game`, through which a game is played, copied, sampled and played back."""

from collections.abc import Callable, Iterable
from random import Random
from typing import Protocol, Self

from engine import effects, events, turns
from engine.actions import ACTIONS, Action, IllegalAction, Kind
from engine.cards import Token
from engine.chance import Chance
from engine.events import Event
from engine.legal import legal_actions
from engine.position import Mask, Position, Steal
from engine.rules import STANDARD, Rules
from engine.sampling import sample_position
from engine.scoring import Result
from engine.view import View, view_of


class _HasAction(Protocol):
    """The SDK's `Reply`, which the engine can't import."""

    @property
    def action(self) -> Action | str: ...


class Game:
    """One game, which is fixed by its rules, its seed and the actions applied.

    It plays on by itself wherever there is only one legal action, so it always waits at a real choice
    or at the end. The seeds `7` and `"7"` are the same.
    """

    __slots__ = ("_answers", "_position", "legal_actions")

    legal_actions: tuple[Action, ...]
    """What the seat that is asked may do, the default first. Empty once the game is over."""

    def __init__(self, players: int = 2, seed: int | str = 0, rules: Rules = STANDARD) -> None:
        rules.check_table(players)
        self._position = turns.deal(players, rules, Chance(str(seed)))
        self._answers = [(0, 0)] * players
        self._play_on()

    @classmethod
    def sample(cls, view: View, rng: Random) -> Self:
        """Make a whole game that agrees with all that one seat knows, its events included.

        The hidden cards and all chance to come are drawn from `rng`. An impossible view is a ValueError.
        """
        return cls._at(sample_position(view, rng))

    @classmethod
    def _at(cls, position: Position) -> Self:
        game = cls.__new__(cls)
        game._position = position
        game._answers = [(0, 0)] * len(position.hands)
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
        """The seat that must decide."""
        return self._position.seat

    @property
    def kind(self) -> Kind:
        """The kind of decision that it must make."""
        return self._position.kind

    @property
    def events(self) -> list[Event]:
        """All that has happened, with nothing hidden. Don't change the list."""
        return self._position.events

    @property
    def result(self) -> Result | None:
        return self._position.result

    def apply(self, action: Action | str | _HasAction) -> None:
        """Play a legal action: an `Action`, its id, or a `Reply`. Anything else raises IllegalAction."""
        if not isinstance(action, (Action, str)):
            action = getattr(action, "action", action)
        chosen = ACTIONS.get(action) if isinstance(action, str) else action
        if chosen is None or chosen not in self.legal_actions:
            legal = ", ".join(map(str, self.legal_actions)) or "nothing: the game is over"
            raise IllegalAction(f"{str(action)!r:.80} is not legal now. Legal: {legal}.")
        position = self._position
        self._answers[position.seat] = self._answers[position.seat][0] + 1, len(position.events)
        _STEPS[chosen.type](position, chosen)
        self._play_on()

    def view(self, seat: int, since: int = 0) -> View:
        """Return what a seat knows, leaving out the first `since` events."""
        if not 0 <= seat < len(self._position.hands):
            raise ValueError(f"There is no seat {seat} at a table of {self.players}.")
        return view_of(self._position, seat, since)

    def copy(self, rng: Random | None = None, *, next_roll: Token | str | None = None) -> "Game":
        """Return an independent game, with the same deck and the same dice to come.

        With `rng`, the deck is shuffled anew and the dice are fresh. Hands and stashes stay as they are.
        With `next_roll`, the die shows that token when it is next rolled, in this turn or a later one.
        """
        game = Game.__new__(Game)
        position = game._position = self._position.copy()
        if rng is not None:
            position.chance, position.dice, position.needs_shuffling = (
                Chance(str(rng.getrandbits(64))),
                b"",
                True,
            )
            position.next_roll = None
        if next_roll is not None:
            position.next_roll = Token(next_roll)
        game._answers = self._answers[:]
        game.legal_actions = self.legal_actions
        return game

    __copy__ = copy

    def _play_on(self) -> None:
        position = self._position
        while len(legal := legal_actions(position)) == 1:
            _STEPS[legal[0].type](position, legal[0])
        self.legal_actions = legal


def answers_of(game: Game, seat: int) -> tuple[int, int]:
    """Give how many decisions a seat has answered, and how many events there were before its last answer."""
    return game._answers[seat]


def _stop(position: Position, action: Action) -> None:
    position.events.append(events.act(position.seat, action))
    turns.stop(position)


def _bust(position: Position, action: Action) -> None:
    position.events.append(events.act(position.seat, action))
    turns.bust(position)


def _decline(position: Position, action: Action) -> None:
    """Pass. It leaves no event, which would show that this seat holds the card it was asked about."""
    if isinstance(position.pending, Steal):
        effects.complete_steal(position, position.pending)
    elif isinstance(position.pending, Mask):
        effects.offer_match(position, position.pending)
    else:
        turns.offer_yum_yum(position)


_STEPS: dict[str, Callable[[Position, Action], None]] = {
    "roll": lambda position, _: turns.roll(position),
    "stop": _stop,
    "bust": _bust,
    "play": effects.play_card,
    "resolve": effects.resolve_token,
    "skip": effects.spend_token,
    "match": effects.match,
    "pass": _decline,
    "end_turn": lambda position, _: turns.end_turn(position),
}


def play_back(
    players: int, seed: int | str, actions: Iterable[Action | str], rules: Rules = STANDARD
) -> Game:
    """Play a game again from its seed, and return it as it stands after these actions."""
    game = Game(players, seed, rules)
    for number, action in enumerate(actions, start=1):
        try:
            game.apply(action)
        except IllegalAction as error:
            raise IllegalAction(f"Action {number}: {error}") from None
    return game
