"""A game told in the terminal, or written as a page."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import click

from engine import Event, Game
from sdk.cli.terminal import plain_text
from sdk.referee.game import Move
from sdk.referee.replay import Replay, setup_of
from sdk.viewer import standalone_html
from sdk.viewer.frames import seat_names
from sdk.viewer.narration import describe, listed


def retell(replay: Replay, seat: int | None = None) -> None:
    """Print the game, or only what `seat` saw, with decisions numbered as `--decision` takes them."""
    setup, names = setup_of(replay), [plain_text(name) for name in seat_names(replay)]
    result, asked = replay.result, {move.seat for move in replay.actions if move.asked}
    withdrawn = [forfeit for forfeit in result.forfeits if forfeit not in asked]
    for forfeit in withdrawn:
        click.echo(f"{names[forfeit]} had been withdrawn, and forfeited.")
    if not asked:
        click.echo("The game was not played.")
        tell_winners(result.ranks, names, result.forfeits)
        return
    game = Game(len(names), setup.seed, setup.rules)
    told = number = 0
    for move in (*replay.actions, None):
        tell_events(game.events[told:] if seat is None else game.view(seat, told).events, names)
        told = len(game.events)
        if move:
            if move.asked and seat in (None, game.seat):
                number += 1
                click.secho(f"{f'#{number}':>6}  {names[game.seat]}: {_choice(move)}", dim=not move.fault)
            game.apply(move.action)
    for forfeit in result.forfeits:
        if forfeit not in withdrawn:
            click.echo(f"{names[forfeit]} forfeited.")
    tell_winners(result.ranks, names, result.forfeits)


def tell_events(events: Iterable[Event], names: Sequence[str]) -> None:
    for event in events:
        if event.type in ("turn", "end"):
            click.secho(f"\n{describe(event, names)}", bold=True)
        else:
            click.echo(f"{'':8}{describe(event, names)}")


def tell_winners(ranks: Sequence[int], names: Sequence[str], forfeits: Collection[int] = ()) -> None:
    if len(forfeits) == len(names):
        click.secho("Everyone forfeited, so no one wins.", bold=True)
        return
    winners = [name for name, rank in zip(names, ranks, strict=False) if rank == 1]
    click.secho(f"{listed(winners)} {'wins' if len(winners) == 1 else 'share first place'}.", bold=True)


def write_page(replay: Replay, path: Path, seat: int | None = None) -> None:
    path.write_text(standalone_html(replay, seat), encoding="utf-8")
    click.echo(f"Wrote {plain_text(path)}: open it in a browser.", err=True)


def _choice(move: Move) -> str:
    fault = f", the default, after a fault ({move.fault})" if move.fault else ""
    note = f'  "{plain_text(move.note)}"' if move.note else ""
    return f"{move.action}{fault}{note}"
