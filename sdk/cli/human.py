"""A person in a seat."""

from collections.abc import Sequence

import click
import msgspec

from engine import Action
from sdk.authoring.decision import Decision
from sdk.authoring.reader import SeatReader, read_game_over, read_request
from sdk.cli.retelling import tell_events, tell_table, tell_winners
from sdk.protocol import wire
from sdk.referee.player import Answer
from sdk.viewer.move_words import describe_action, describe_question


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
        click.secho(describe_question(decision.state, self.names), bold=True)
        for number, action in enumerate(decision.legal_actions, start=1):
            click.echo(f"{number:>4}. {describe_action(action, self.names)}")
        choice: int = click.prompt("Your choice", type=click.IntRange(1, len(decision.legal_actions)))
        return decision.legal_actions[choice - 1]
