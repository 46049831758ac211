"""A game told in the terminal, or written as a page."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import click

from engine import Event, Game, View
from sdk.cli.terminal import plain_text, print_columns
from sdk.protocol.wire import fault_label
from sdk.referee.game import Move
from sdk.referee.replay import Replay, setup_of
from sdk.review.analysis import analyse
from sdk.stats.game_counts import final_stashes, points_by_card
from sdk.viewer import standalone_html
from sdk.viewer.frames import seat_names
from sdk.viewer.narration import CARD_NAMES, describe, listed
from sdk.viewer.position_text import cards_text, table_lines, tokens_text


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
                if seat is not None:
                    _tell_position(game.view(seat, told), names)
                click.secho(f"{f'#{number}':>6}  {names[game.seat]}: {_choice(move)}", dim=not move.fault)
            game.apply(move.action)
    _tell_points(replay, names)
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


def tell_table(state: View, names: Sequence[str], own_name: str) -> None:
    click.echo("\n".join(table_lines(state, names, own_name)))


def tell_winners(ranks: Sequence[int], names: Sequence[str], forfeits: Collection[int] = ()) -> None:
    if len(forfeits) == len(names):
        click.secho("Everyone forfeited, so no one wins.", bold=True)
        return
    winners = [name for name, rank in zip(names, ranks, strict=False) if rank == 1]
    click.secho(f"{listed(winners)} {'wins' if len(winners) == 1 else 'share first place'}.", bold=True)


def write_page(replay: Replay, path: Path, seat: int | None = None, decision: int | None = None) -> None:
    path.write_text(standalone_html(replay, seat, analyse(replay), decision), encoding="utf-8")
    click.echo(f"Wrote {plain_text(path)}: open it in a browser.", err=True)


def _tell_position(state: View, names: Sequence[str]) -> None:
    """Print in two lines what a seat decides on."""
    stashes = []
    for seat, player in enumerate(state.players):
        is_own = seat == state.seat
        seen = Counter(player.face_up) + Counter(state.face_down if is_own else {})
        parts = [cards_text(seen)] if seen else []
        if player.face_down and not is_own:
            parts.append(f"{player.face_down} hidden")
        stashes.append(f"{names[seat]} has {', '.join(parts) or 'none'}")
    click.secho(
        f"{'':10}Hand: {cards_text(state.hand)}. Tokens: {tokens_text(state)}. Deck: {state.deck}.", dim=True
    )
    click.secho(f"{'':10}Stashes: {'; '.join(stashes)}.", dim=True)


def _tell_points(replay: Replay, names: Sequence[str]) -> None:
    stashes, heading = final_stashes(replay.events, len(names)), "points (cards)"
    rows = [
        [CARD_NAMES[card], *(f"{won} ({stash[card]})" for won, stash in zip(points, stashes, strict=True))]
        for card, points in points_by_card(stashes, setup_of(replay).rules).items()
    ]
    totals = (f"{won} ({stash.total()})" for won, stash in zip(replay.result.scores, stashes, strict=True))
    print_columns([heading, *names], [*rows, ["In all", *totals]], left=[heading])


def _choice(move: Move) -> str:
    fault = f", the default, after a fault ({fault_label(move.fault)})" if move.fault else ""
    note = f'  "{plain_text(move.note)}"' if move.note else ""
    return f"{move.action}{fault}{note}"
