"""A person in a seat."""

from collections.abc import Sequence

import click
import msgspec

from engine import Action, Card, Kind, Mask, Source, Steal, Token
from sdk.authoring.decision import Decision
from sdk.authoring.reader import SeatReader, read_game_over, read_request
from sdk.cli.retelling import tell_events, tell_table, tell_winners
from sdk.protocol import wire
from sdk.referee.player import Answer
from sdk.viewer.narration import CARD_NAMES, TOKEN_NAMES, listed

_PLAIN = {
    "stop": "Stop, and use your tokens",
    "roll": "Roll again",
    "bust": "Go bust: lose your tokens and draw 1",
    "pass": "Pass",
    "match": "Stash a matching card face up, which lets them draw 1",
    "end_turn": "End your turn",
    "play:blammo": "Play Blammo: ignore the last roll and roll again",
    "play:nanners": "Play Nanners: cancel the bust and stop",
    "play:yum_yum": "Play Yum Yum: force another roll",
    "play:doggo": "Play Doggo: block, and draw 2",
    "play:kitteh": "Play Kitteh: block, and steal from the thief's hand",
    "resolve:draw_two": "Draw Two: draw 2",
    "resolve:draw_or_stash": "Draw or Stash: draw 1",
    "resolve:bandit_mask": "Bandit Mask: draw 1 and show it",
}


class Human:
    """A player who types. They see only the seat's requests, as a bot would, and have no clock."""

    def __init__(self) -> None:
        self.names: Sequence[str] = ()
        """By seat, for the game in play."""
        self._reader = SeatReader()

    async def call(self, request: bytes, limit_ms: float) -> Answer:
        read = read_request(request)
        if isinstance(read, wire.GameOverRequest):
            game_over = read_game_over(read)
            tell_events(game_over.events, self.names)
            tell_winners(game_over.result.ranks, self.names)
            return Answer(b"{}", 0)
        decision = self._reader.decision(read)
        tell_events(decision.events, self.names)
        click.echo()
        tell_table(decision.state, self.names, "You")
        return Answer(msgspec.json.encode({"action": self._ask(decision).id, "notify": True}), 0)

    def _ask(self, decision: Decision) -> Action:
        click.secho(self._question(decision), bold=True)
        for number, action in enumerate(decision.legal_actions, start=1):
            click.echo(f"{number:>4}. {self._offer(action)}")
        choice: int = click.prompt("Your choice", type=click.IntRange(1, len(decision.legal_actions)))
        return decision.legal_actions[choice - 1]

    def _question(self, decision: Decision) -> str:
        state, active = decision.state, self.names[decision.state.active]
        match decision.kind, state.pending:
            case _, Steal(thief=thief, source=source):
                pile = "hand" if source is Source.HAND else "stash"
                return f"{self.names[thief]} is stealing from your {pile}. Block it?"
            case _, Mask(card=card):
                return f"{active} shows {CARD_NAMES[card]}. Match it?"
            case Kind.YUM_YUM, _:
                return f"{active} has stopped. Force another roll?"
            case Kind.ROLL, _:
                return f"The chance of a bust is {len(state.tokens)} in 6. Roll or stop?"
            case Kind.BUST, _:
                return "You rolled a token that you hold. What now?"
        return "What next?"

    def _offer(self, action: Action) -> str:
        if action.id in _PLAIN:
            return _PLAIN[action.id]
        token = TOKEN_NAMES[action.token] if action.token else ""
        target = "" if action.target is None else self.names[action.target]
        taken = CARD_NAMES[action.take] if isinstance(action.take, Card) else "a face-down card"
        match action:
            case Action(type="skip"):
                return f"{token}: leave it unused"
            case Action(card=Card.MMM_PIE):
                return f"Play Mmm Pie: double {token}"
            case Action(card=Card.FEESH):
                return f"Play Feesh: take {taken} from the discards"
            case Action(card=Card.SHINY):
                return f"Play Shiny: steal {taken} from {target}'s stash"
            case Action(token=Token.STEAL):
                return f"Steal: take a random card from {target}'s hand"
            case Action(take=Token() as swapped):
                return f"Recycle: swap it for {TOKEN_NAMES[swapped]}"
        return f"{token}: stash {listed([CARD_NAMES[card] for card in action.stash])}"
